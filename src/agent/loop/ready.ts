// Whose turn it is among a plan's steps.
import { isFinished, type PlanState, type RunState, type StepState } from "../log/state.ts";
import { isBarrier, waitsForAllAbove } from "../plan/graph.ts";
import { worldOf } from "../plan/resolve.ts";
import { strategyOf } from "../prompts/prompt.ts";
import { isConcurrentStep, isOverlappable } from "./overlap.ts";

export function nextReadyStep(state: RunState, plan: PlanState): StepState | undefined {
  const unfinished = [...plan.steps.values()].filter((each) => !isFinished(each));
  const strategy = strategyOf(state);
  const width = strategy === "stepwise" || strategy === "rewoo" ? 1 : state.agent.planning.max_parallel;
  if (unfinished.filter(({ status }) => status === "running").length >= width) return undefined;
  const { isPending } = worldOf(state);
  const hasInputs = (each: StepState): boolean =>
    each.status === "pending" && !each.dependencies.keys().some(isPending);
  const past = unfinished.find((each) => !isOverlappable(state, each));
  if (past && isConcurrentStep(state, past) && hasInputs(past)) return past;
  for (const [index, each] of unfinished.entries()) {
    if (hasInputs(each) && (index === 0 || !waitsForAllAbove(each.step, state.tools))) return each;
    if (isBarrier(each.step, state.tools)) break;
  }
  return undefined;
}

/** No step above this one is running or ready to. One that cannot start yet may be waiting for this very step. */
export function isForemost(state: RunState, plan: PlanState, id: string | undefined): boolean {
  const ready = nextReadyStep(state, plan);
  return plan.steps.values().find((each) => each.status === "running" || each === ready)?.step.id === id;
}
