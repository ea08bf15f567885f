import { type RunState, statusOf } from "../log/state.ts";
import { answerFromPlan } from "./answers.ts";
import { enforceLimits, secondsDeadline } from "./budget.ts";
import { advanceCalls } from "./calls.ts";
import { checkByRules } from "./checkpoints.ts";
import { type Draft, startEarlyRead } from "./early-reads.ts";
import { windDown } from "./ending.ts";
import type { Move } from "./move.ts";
import { readReplies } from "./replies.ts";
import { retireRequests } from "./requests.ts";
import { adoptReadyPlan, settleSteps } from "./settle-steps.ts";
import { startSteps } from "./start-steps.ts";
import { startTurns } from "./turns.ts";

/**
 * The loop. Gives the run's next move, or nothing when it has to wait for an outcome, a person or the clock. The caller
 * applies the move's events and asks again. Reacting is this loop with no plan, and the strategies are settings of it.
 *
 * The order is the policy: what has happened is taken in, and checked, before anything new starts.
 */
export function decide(state: RunState, now: number, draft?: Draft): Move | undefined {
  if (state.ending) return undefined;
  if (state.stopping) return windDown(state, state.stopping);
  return (
    retireRequests(state, now) ??
    enforceLimits(state, now) ??
    adoptReadyPlan(state) ??
    readReplies(state, now) ??
    settleSteps(state) ??
    checkByRules(state) ??
    advanceCalls(state, now) ??
    startSteps(state, now) ??
    startEarlyRead(state, draft) ??
    startTurns(state, now) ??
    answerFromPlan(state)
  );
}

/** The next moment at which `decide` may have a move although nothing was appended. */
export function nextWake(state: RunState, now: number): number | undefined {
  if (state.ending || state.stopping) return undefined;
  const times = [
    statusOf(state) === "running" ? secondsDeadline(state) : undefined,
    ...state.requests.values().map((request) => Date.parse(request.expires_at)),
    ...state.openCalls.values().map((call) => call.retryAt),
    ...state.conversations.values().map((conversation) => conversation.retryAt),
  ].filter((time): time is number => time !== undefined && time > now);
  return times.length > 0 ? Math.min(...times) : undefined;
}
