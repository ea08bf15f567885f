// Brings step statuses up to date with what has happened.
import { outputOfCalls } from "../log/apply-plan.ts";
import { type EventData, event, type NewEvent } from "../log/events.ts";
import {
  activePlan,
  awaitsPlanApproval,
  type Call,
  isFinished,
  type PlanState,
  type RunState,
  type StepState,
} from "../log/state.ts";
import { checkPlan } from "../plan/check.ts";
import { resolveStep, unmetExpectation, worldOf } from "../plan/resolve.ts";
import type { PlanStep } from "../plan/schema.ts";
import { describeFault } from "../values/faults.ts";
import type { Json } from "../values/json.ts";
import { schemaFaults } from "../values/json-schema.ts";
import { hasPlanner, isPlanOnHold } from "./checkpoints.ts";
import { fail } from "./ending.ts";
import { firstMove, type Move, move } from "./move.ts";

type Finished = EventData["step.finished"];

/** A supplied plan, a reused one or a runbook needs no planner. */
export function adoptReadyPlan(state: RunState): Move | undefined {
  const { run, routing, agent } = state;
  const plan = run.plan ?? (routing?.runbook === undefined ? undefined : agent.runbooks[routing.runbook]);
  if (state.plan || !plan) return undefined;
  const steps = checkPlan(plan, { agent });
  if (!steps.ok) return move(...fail("plan_invalid", steps.faults.map(describeFault).join(" ")));
  const source = !run.plan ? "runbook" : routing?.by === "reuse" ? "reuse" : "caller";
  return move(event("plan.created", { version: 1, source, steps: steps.value, answer: plan.answer }));
}

export function settleSteps(state: RunState): Move | undefined {
  const plan = activePlan(state);
  if (!plan) return undefined;
  // The steps that a failure strands are left for the checkpoint, which may drop or replace them.
  const frozen = awaitsPlanApproval(state) || (isPlanOnHold(state) && hasPlanner(state));
  return firstMove(plan.steps.values(), (each) => {
    if (each.status === "pending") return frozen ? undefined : ruleOut(state, plan, each);
    const settled = each.status === "running" && each.step.tool && !each.calls.some((c) => state.openCalls.has(c));
    return settled ? move(finishCallStep(state, each)) : undefined;
  });
}

function ruleOut(state: RunState, plan: PlanState, { step, dependencies }: StepState): Move | undefined {
  let ready = true;
  for (const [id, need] of dependencies) {
    const other = plan.steps.get(id);
    if (!other || other.status === "done") continue;
    ready &&= isFinished(other);
    const ownRunbookBroke =
      other.step.parent === step.id && other.status !== "skipped" && other.step.on_error !== "continue";
    if (!isFinished(other) || (need === "optional" && !ownRunbookBroke)) continue;
    const status = other.status === "skipped" ? "skipped" : "blocked";
    return move(event("step.finished", { step: step.id, status, reason: `It needs ${id}, which is ${other.status}.` }));
  }
  if (!ready || (!step.when && step.parent === undefined)) return undefined;
  // A branch that will not be taken is closed at once, so that no approver is shown writes that hang on it.
  const resolution = resolveStep(worldOf(state), step, state.tools.get(step.tool ?? ""));
  return resolution.kind === "skip" ? move(stepSkipped(step, resolution.reason)) : undefined;
}

function finishCallStep(state: RunState, each: StepState): NewEvent {
  const { step, calls } = each;
  const items = each.items?.map((call) => ({ call_id: call?.id ?? null, status: call?.status ?? "skipped" }));
  const more = { items } as Partial<Finished>;
  const failed = calls.filter(({ status }) => status !== "ok" && status !== "dry_run");
  if (failed[0]) return stepFailed(step, describeFailure(failed[0], failed.length, each), more);
  if (isSimulated(each)) return event("step.finished", { step: step.id, status: "done", ...more });
  return stepDone(state, step, outputOfCalls(each) ?? null, more);
}

function describeFailure(first: Call, failures: number, { items, calls }: StepState): string {
  const message = `${first.tool} ${first.status === "rejected" ? "was rejected" : "failed"}: ${first.error?.message}`;
  return items ? `${failures} of ${calls.length} calls did not succeed. The first: ${message}` : message;
}

/** In a dry run, a write's step has no real output. */
export function isSimulated({ calls }: StepState): boolean {
  return calls.some(({ status }) => status === "dry_run");
}

/** Holds an output against the step's `output_schema` and `expect`. */
export function stepDone(state: RunState, step: PlanStep, output: Json, more: Partial<Finished>): NewEvent {
  const faults = step.output_schema ? schemaFaults(step.output_schema, output) : [];
  if (faults.length > 0) return stepFailed(step, `Its output is wrong: ${faults.map(describeFault).join(" ")}`, more);
  const surprise = unmetExpectation(worldOf(state), step, output) ?? more.surprise;
  return event("step.finished", { step: step.id, status: "done", ...more, surprise });
}

export function stepFailed(step: PlanStep, reason: string, more: Partial<Finished> = {}): NewEvent {
  const surprise = step.on_error === "continue" ? undefined : reason;
  return event("step.finished", { step: step.id, status: "failed", reason, surprise, ...more });
}

export function stepSkipped(step: PlanStep, reason: string): NewEvent {
  return event("step.finished", { step: step.id, status: "skipped", reason });
}
