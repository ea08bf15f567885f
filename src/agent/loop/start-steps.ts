import { argumentFaults } from "../config/arguments.ts";
import type { ToolConfig } from "../config/tool.ts";
import { fingerprintOf, freeCallId } from "../log/apply-calls.ts";
import { event } from "../log/events.ts";
import { activePlan, awaitsPlanApproval, type PlanState, type RunState, type StepState } from "../log/state.ts";
import { type Resolution, resolveStep, viewFrom, worldOf } from "../plan/resolve.ts";
import type { PlanStep } from "../plan/schema.ts";
import { describeFault } from "../values/faults.ts";
import type { Json } from "../values/json.ts";
import { fill } from "../values/references.ts";
import { approvalsFor, writesToShow } from "./approval.ts";
import { exhausted, hasCallsLeft } from "./budget.ts";
import { isPlanOnHold, mustLookBeforeWrite } from "./checkpoints.ts";
import { earlyRead } from "./early-reads.ts";
import { type Move, move } from "./move.ts";
import { admitsCompany, isConcurrentStep } from "./overlap.ts";
import { nextReadyStep } from "./ready.ts";
import { openRequest } from "./requests.ts";
import { isSimulated, stepDone, stepFailed, stepSkipped } from "./settle-steps.ts";
import { takeTurn } from "./turns.ts";

export function startSteps(state: RunState, now: number): Move | undefined {
  const plan = activePlan(state);
  if (!plan || isPlanOnHold(state) || state.requests.values().some(({ kind }) => kind === "plan")) return undefined;
  if (awaitsPlanApproval(state)) return askToApprovePlan(state, plan, now);
  const writing = [...state.openCalls].filter((call) => call.write && call.status !== "queued");
  const next = writing.every((call) => admitsCompany(state, call)) ? nextReadyStep(state, plan) : undefined;
  if (!next || writing.length === 0) return next && startStep(state, plan, next, now);
  // Beside writes in flight a step may start, but a checkpoint or a request waits until they have settled.
  const start = isConcurrentStep(state, next) ? startStep(state, plan, next, now) : undefined;
  return start?.events[0]?.type === "step.started" ? start : undefined;
}

function askToApprovePlan(state: RunState, { version, diff }: PlanState, now: number): Move {
  const unseen = state.approvedVersion === version ? undefined : diff;
  const writes = writesToShow(state);
  return move(openRequest(state, now, { kind: "plan", plan_version: version, writes, diff: unseen }));
}

function startStep(state: RunState, plan: PlanState, each: StepState, now: number): Move | undefined {
  const { step } = each;
  const tool = state.tools.get(step.tool ?? "");
  const resolution = resolveStep(worldOf(state), step, tool);
  if (resolution.kind === "skip") return move(stepSkipped(step, resolution.reason));

  const problem = problemWith(resolution, tool);
  if (problem !== undefined) {
    const simulated = each.dependencies.keys().some((id) => isSimulated(plan.steps.get(id) ?? each));
    if (!simulated) return move(stepFailed(step, problem));
    // A dry run still lists a write that hangs on another write's output, with the reference in place.
    if (tool?.effect !== "write" || resolution.kind !== "calls") {
      return move(stepSkipped(step, "It needs the output of a write, which a dry run does not make."));
    }
  }
  if (tool && resolution.kind === "calls") return startCalls(state, plan, step, tool, resolution, now);
  const started = event("step.started", { step: step.id });
  if (step.runbook === undefined) return move(started);
  const output = runbookOutput(state, plan, step);
  return move(started, stepDone(state, step, output, { output }));
}

function problemWith(resolution: Resolution, tool: ToolConfig | undefined): string | undefined {
  if (resolution.kind !== "calls") return resolution.reason;
  for (const { args, missing, conditional } of resolution.calls) {
    if (missing.length > 0) return `There is no value for ${missing.join(", ")}.`;
    if (conditional) return "Its when cannot be judged: a value is missing.";
    const faults = tool ? argumentFaults(tool, args) : [];
    if (faults.length > 0) return `Its arguments are wrong: ${faults.map(describeFault).join(" ")}`;
  }
  return undefined;
}

function startCalls(
  state: RunState,
  plan: PlanState,
  step: PlanStep,
  tool: ToolConfig,
  resolution: Extract<Resolution, { kind: "calls" }>,
  now: number,
): Move | undefined {
  const argsList = resolution.calls.map(({ args }) => args);
  if (tool.effect === "write" && argsList.length > 0) {
    // Better to stop before a step's writes than halfway through them.
    if (!state.run.dry_run && !hasCallsLeft(state, argsList.length)) return move(...exhausted(state, "tool_calls"));
    if (mustLookBeforeWrite(state)) return takeTurn(state, { purpose: "checkpoint", trigger: "before_write" }, now);
  }
  const approvals = approvalsFor(state, step.id, tool, argsList);
  if (!approvals) return askToApprovePlan(state, plan, now);

  const calls = argsList.map((args, index) => {
    const early = earlyRead(state, plan.turn, fingerprintOf(tool.name, args));
    const id = early?.id ?? freeCallId(state, resolution.items ? `${step.id}.${index}` : step.id);
    return { id, args, approval: approvals[index] };
  });
  const items = resolution.items?.map((index) => (index === null ? null : (calls[index]?.id ?? null)));
  return move(event("step.started", { step: step.id, calls, items }));
}

/** The runbook's answer where it has one that resolves, and otherwise its steps' outputs by id. */
function runbookOutput(state: RunState, plan: PlanState, caller: PlanStep): Json {
  const answer =
    caller.answer === undefined ? undefined : fill(caller.answer, viewFrom(worldOf(state), caller.id).scope);
  if (answer?.missing.length === 0) return answer.value;
  const inner = plan.steps.values().filter(({ step, status }) => step.parent === caller.id && status === "done");
  return Object.fromEntries(inner.map(({ step, output }) => [step.id.slice(caller.id.length + 1), output ?? null]));
}
