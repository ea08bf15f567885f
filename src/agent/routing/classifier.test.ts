import * as fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "./classifier.ts";
import { MEASURE_NAMES } from "./features.ts";
import weights from "./weights.json" with { type: "json" };

const tools = [
  { name: "lookup_user", description: "Find a person", effect: "read" },
  { name: "getMetrics", description: "", effect: "read" },
  { name: "search_logs", description: "Search the logs of a service", effect: "read" },
  { name: "disable_account", description: "Suspend an account", effect: "write" },
  { name: "rollback_deploy", description: "Undo a release", effect: "write" },
  { name: "create_ticket", description: "", effect: "write" },
  { name: "send_message", description: "Post in chat", effect: "write" },
];
const route = (task, more = {}) => classify({ task, input: undefined, tools, threshold: 0.5, ...more });
const ORDERED = "Get the metrics, search the logs, roll back the deploy, then create a ticket and send a message";

test("the weights were trained on today's measures", () => {
  expect(weights.measureNames).toEqual(MEASURE_NAMES);
});

test.each(["Look up dana", "Who is dana?", "Create a ticket for the broken chair", "Why is the api slow?"])(
  "a small or open-ended request reacts although the agent can write: %s",
  (task) => expect(route(task).decision).toBe("react"),
);

test.each([ORDERED, "Offboard all the contractors", "Migrate billing to the new region"])(
  "many steps are planned, whether spelled out or hidden: %s",
  (task) => expect(route(task).decision).toBe("plan"),
);

test("the reasons name the tools that the clauses match and the word that sets an order", () => {
  const { reasons, estimated_calls } = route(ORDERED);
  expect(reasons[0]).toContain("getMetrics, search_logs, rollback_deploy, create_ticket, send_message");
  expect(reasons).toContain('It sets an order ("then").');
  expect(estimated_calls).toBeGreaterThan(route("Look up dana").estimated_calls);
});

test("a pasted log is not read as requests", () => {
  const log = "2026-01-05T10:00:00Z ERROR delete all, then create and send\n".repeat(50);
  const { decision, reasons } = route(`Search the logs for this\n${log}`);
  expect(decision).toBe("react");
  expect(reasons.join(" ")).toContain("50 pasted lines");
});

test("the same task is planned for a critical alert and not for a resolved one", () => {
  const alert = (status) => ({ input: { status, labels: { alertname: "ApiDown", severity: "critical" } } });
  expect(route("Handle this alert", alert("firing")).decision).toBe("plan");
  expect(route("Handle this alert", alert("resolved")).decision).toBe("react");
});

test("line endings, a byte-order mark and stray spaces change nothing", () => {
  expect(route("\uFEFF Look up\u00A0dana\r\nSend a message \r\n")).toEqual(route("Look up dana\nSend a message"));
});

test("a threshold overrules the likelier answer, and says so", () => {
  const moved = route("Look up dana", { threshold: 0 });
  expect(moved.decision).toBe("plan");
  expect(moved.confidence).toBeCloseTo(1 - route("Look up dana").confidence, 1);
  expect(moved.reasons[0]).toContain("threshold is 0");
  expect(route(ORDERED, { threshold: 1 }).decision).toBe("react");
});

test.each([
  ["stepwise", "Investigate the errors"],
  ["dag", "Look up the user, get the metrics and search the logs"],
  ["rewoo", "Look up the user, then get the metrics, then search the logs"],
  ["adaptive", ORDERED],
])("it suggests %s for: %s", (strategy, task) => expect(route(task).strategy).toBe(strategy));

test.each([
  ["an empty task", "", {}, "no words"],
  ["an enormous task", `${ORDERED}. `.repeat(50_000), {}, "very long"],
  ["no tools", ORDERED, { tools: [] }, "no tools"],
  ["an unknown script", "ตรวจสอบสถานะของเซิร์ฟเวอร์", {}, "no words"],
  ["a mostly unknown script", "ตรวจสอบสถานะของเซิร์ฟเวอร์ web", {}, "script"],
])("%s gives low confidence and the cause", (_name, task, more, cause) => {
  const { confidence, reasons } = route(task, more);
  expect(confidence).toBeLessThanOrEqual(0.6);
  expect(reasons[0]).toContain(cause);
});

test("input of any depth and a catalogue of any size are read only in part", () => {
  let input = {};
  for (let depth = 0; depth < 100_000; depth++) input = { input };
  const unread = {
    get name() {
      throw new Error("read past the bound");
    },
  };
  expect(route("Look up dana", { input, tools: [...Array(50).fill(tools).flat(), unread] }).decision).toBe("react");
});

test("any text and input give a well-formed answer", async () => {
  const answers = fc.property(fc.string({ unit: "binary" }), fc.jsonValue(), (task, input) => {
    const { confidence, estimated_calls, reasons } = route(task, { input });
    expect(confidence).toBeGreaterThanOrEqual(0.5);
    expect(confidence).toBeLessThan(1);
    expect(Number.isInteger(estimated_calls)).toBe(true);
    expect(reasons).not.toHaveLength(0);
  });
  await fc.assert(answers, { seed: 1, numRuns: 300 });
});
