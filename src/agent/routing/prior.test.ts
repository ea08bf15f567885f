import { expect, test } from "vitest";
import { shuffled } from "../../../training/random.ts";
import { classify } from "./classifier.ts";
import { DECAY, recordRun, taskKind } from "./prior.ts";

const tools = [
  { name: "get_account", description: "Read an account", effect: "read" },
  { name: "delete_database", description: "Delete a database", effect: "write" },
];
const route = (task, prior) => classify({ task, input: undefined, tools, threshold: 0.5, prior });

function replay(stats, seed, calls) {
  const tasks = ["Check account 17", "Look up dana", "Look up Omar", "Please check account 9", "Refresh acme"];
  const runs = shuffled(Array(6).fill(tasks).flat(), seed);
  return runs.map((task) => {
    const kind = taskKind(task, undefined);
    const { decision } = route(task, stats.get(kind));
    stats.set(kind, recordRun(stats.get(kind), calls));
    return decision;
  });
}

test.each([1, 2, 3, 4, 5])("short tasks that keep taking eight calls are planned within 20 runs (seed %i)", (seed) => {
  const stats = new Map();
  const decisions = replay(stats, seed, 8);
  expect(decisions[0]).toBe("react");
  expect(decisions.slice(19)).toEqual(Array(11).fill("plan"));

  const learnt = route("Look up lee", stats.get("look up"));
  expect(learnt.reasons).toEqual(["Recent runs of this kind took about 8 calls."]);
  expect(learnt.estimated_calls).toBeGreaterThanOrEqual(5);
  expect(route("Look up lee", undefined).decision).toBe("react");
});

test("tasks that become short again go back to reacting", () => {
  const stats = new Map();
  replay(stats, 1, 8);
  replay(stats, 2, 1);
  expect(replay(stats, 3, 1)).not.toContain("plan");
});

test("a history of few calls does not stop high-stakes work from being planned", () => {
  const prior = { runs: 9, calls: 18, long: 0 };
  expect(route("Permanently delete all production databases", prior).decision).toBe("plan");
  expect(route("Migrate all the accounts", undefined).decision).toBe("plan");
  expect(route("Migrate all the accounts", prior).decision).toBe("react");
});

test("each count decays and then takes in the run", () => {
  expect(recordRun(recordRun(undefined, 5), 4)).toEqual({ runs: DECAY + 1, calls: 5 * DECAY + 4, long: DECAY });
});

test.each([
  ["Look up dana", undefined, "look up"],
  ["  please LOOK UP Omar Haddad.", undefined, "look up"],
  ["Refund order #4411", undefined, "refund order"],
  ["Can you restart the worker on web-2?", undefined, "restart worker"],
  ["Onboard dana@example.com", null, "onboard"],
  ["查询王伟的邮箱", undefined, "查询"],
  ["Triage", { kind: "alert", labels: { alertname: "DiskFull" }, title: "Disk 91%" }, "alert:diskfull"],
  ["Triage", { title: "High latency on checkout" }, "high latency"],
  ["Triage", { kind: 7, labels: ["a"], title: " " }, "triage"],
  ["", undefined, "other"],
  ["x".repeat(100_000), undefined, "x".repeat(48)],
])("the kind of a task leaves out names and ids (%#)", (task, input, kind) => {
  expect(taskKind(task, input)).toBe(kind);
});
