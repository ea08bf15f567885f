// Shows that the simulation can fail: takes each guard out of a copy of the source, and expects a seed to catch it.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const GUARDS = [
  [
    "a model's write needs approval",
    "agent/loop/calls.ts",
    "const unapproved = !call.approval",
    "const unapproved = false",
  ],
  ["a repeated write asks first", "agent/loop/calls.ts", "call.write && !call.repeatApproved ?", "false ?"],
  [
    "an unknown write is retried only if idempotent",
    "agent/loop/outcomes.ts",
    "const safe = !unknown",
    "const safe = true",
  ],
  ["a revision voids approvals", "agent/log/apply-plan.ts", "state.grants.clear();", ""],
  ["a fork inherits no approval", "agent/log/apply.ts", "state.grants.clear();", ""],
  ["a write is a barrier", "agent/loop/ready.ts", "if (isBarrier(each.step, state.tools)) break;", ""],
  ["only concurrent writes overlap", "agent/loop/overlap.ts", "&& tool.concurrent === true", ""],
  ["a surprise holds the plan", "agent/loop/checkpoints.ts", "|| dueCheckpoint(state) !== undefined", ""],
  ["tool calls fit the budget", "agent/loop/calls.ts", "if (!hasCallsLeft(state))", "if (false)"],
  [
    "a late reply is dropped",
    "agent/loop/outcomes.ts",
    'call?.status !== "running" || call.attempts !== attempt',
    "!call",
  ],
  ["an alarm covers a running run", "durable/run/wake.ts", /running \? now.*\n.*nextWake.*/, ""],
];

const copy = mkdtempSync(join(tmpdir(), "waymark-guards-"));
for (const path of ["src", "test/simulation", "package.json"]) cpSync(path, join(copy, path), { recursive: true });
symlinkSync(resolve("node_modules"), join(copy, "node_modules"), "junction");

for (const [name, file, guard, without] of GUARDS) {
  const path = join(copy, "src", file);
  const source = readFileSync(path, "utf8");
  if (source.replace(guard, without) === source) throw new Error(`The guard "${name}" is no longer in ${file}`);
  writeFileSync(path, source.replace(guard, without));
  const { stderr } = spawnSync(process.execPath, ["test/simulation/run.ts", "--seeds", "3000"], {
    cwd: copy,
    encoding: "utf8",
  });
  writeFileSync(path, source);
  const caught = /^Seed .*/m.exec(stderr)?.[0];
  console.log(`Without "${name}": ${caught ?? `NOT CAUGHT ${stderr}`}`);
  if (!caught) process.exitCode = 1;
}
rmSync(copy, { recursive: true });
