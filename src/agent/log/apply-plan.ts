import { dependenciesOf } from "../plan/graph.ts";
import type { PlanStep } from "../plan/schema.ts";
import type { Json } from "../values/json.ts";
import { addCall } from "./apply-calls.ts";
import type { EventData } from "./events.ts";
import { isFinished, must, type RunState, type StepState } from "./state.ts";

function stepIn(state: RunState, id: string): StepState {
  return must(state.plan?.steps.get(id), `step ${id}`);
}

function toStates(steps: PlanStep[], known: Map<string, StepState> | undefined): Map<string, StepState> {
  return new Map(
    steps.map((step): [string, StepState] => [
      step.id,
      { status: "pending", calls: [], ...known?.get(step.id), step, dependencies: dependenciesOf(step, steps) },
    ]),
  );
}

/** Ends the run's own conversation, whose last reply shows how much of the log the model had seen. */
function closeOwnConversation(state: RunState): void {
  const seen = state.conversations.get(undefined)?.reply?.seenSeq ?? 0;
  state.lookedSeq = Math.max(state.lookedSeq, seen);
  state.heardSeq = Math.max(state.heardSeq, seen);
  state.conversations.delete(undefined);
}

export function createPlan(state: RunState, data: EventData["plan.created"]): void {
  const steps = toStates(data.steps, undefined);
  const turn = state.conversations.get(undefined)?.reply?.turn;
  state.plan = { version: data.version, source: data.source, turn, steps, answer: data.answer, revisions: 0 };
  state.assumptions.push(...(data.assumptions ?? []));
  closeOwnConversation(state);
}

export function revisePlan(state: RunState, data: EventData["plan.revised"]): void {
  const plan = must(state.plan, "plan");
  for (const { id, reason } of data.diff.obsolete) retire(state, stepIn(state, id), reason);
  const written = new Map([...data.steps, ...data.diff.changed.map(({ after }) => after)].map((s) => [s.id, s]));
  const steps = data.order.map((id) => written.get(id) ?? stepIn(state, id).step);
  plan.steps = toStates(steps, plan.steps);
  Object.assign(plan, { version: data.version, diff: data.diff, answer: data.answer });
  if (data.by === "model") {
    plan.revisions++;
    for (const each of plan.steps.values()) each.superseded ||= isFinished(each);
  }
  state.feedback = undefined;
  voidApprovals(state);
  closeOwnConversation(state);
}

export function abandonPlan(state: RunState, { reason }: EventData["plan.abandoned"]): void {
  const plan = must(state.plan, "plan");
  plan.abandoned = reason;
  for (const each of plan.steps.values()) if (!isFinished(each)) retire(state, each, "The plan was abandoned.");
  state.unchecked = [];
  voidApprovals(state);
  closeOwnConversation(state);
}

/** A finished step never changes: one that is dropped after failing keeps its status, and gains the reason. */
function retire(state: RunState, each: StepState, reason: string): void {
  if (isFinished(each)) {
    each.reason = `${each.reason ?? each.status} Dropped: ${reason}`;
    return;
  }
  Object.assign(each, { status: "obsolete", reason });
  state.conversations.delete(each.step.id);
}

function voidApprovals(state: RunState): void {
  state.grants.clear();
  for (const call of state.openCalls) {
    if (call.attempts === 0) Object.assign(call, { approval: undefined, repeatApproved: false });
  }
}

export function startStep(state: RunState, data: EventData["step.started"]): void {
  const each = stepIn(state, data.step);
  each.status = "running";
  each.calls = (data.calls ?? []).map(({ id, args, approval }) => {
    const call = state.calls.get(id) ?? addCall(state, { id, tool: must(each.step.tool, "tool"), args });
    return Object.assign(call, { step: data.step, early: undefined, approval });
  });
  each.items = data.items?.map((id) => (id === null ? null : must(state.calls.get(id), `call ${id}`)));
  state.grants.delete(data.step);
}

/** A call step's output: its call's, or with `each` one per item, null where there is none. */
export function outputOfCalls({ calls, items }: StepState): Json | undefined {
  return items ? items.map((call) => call?.output ?? null) : calls[0]?.output;
}

export function finishStep(state: RunState, data: EventData["step.finished"]): void {
  const each = stepIn(state, data.step);
  const output = data.output === undefined ? outputOfCalls(each) : data.output;
  Object.assign(each, { status: data.status, reason: data.reason, output, surprised: data.surprise !== undefined });
  if (data.plan_holds) {
    state.lookedSeq = Math.max(state.lookedSeq, state.conversations.get(data.step)?.reply?.seenSeq ?? 0);
  }
  state.conversations.delete(data.step);
  state.unchecked.push({ step: data.step, seq: state.seq, surprise: data.surprise });
}

export function decideCheckpoint(state: RunState, data: EventData["checkpoint.decided"]): void {
  if (data.decision === "stop") return;
  state.unchecked = state.unchecked.filter(({ step }) => !data.steps.includes(step));
  if (data.by === "model" && data.trigger !== "finish_step") closeOwnConversation(state);
  else if (data.trigger === "message") state.heardSeq = state.seq;
}
