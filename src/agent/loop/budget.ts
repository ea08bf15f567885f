import type { Budget } from "../config/agent.ts";
import { costOf, modelSettings, priceOf } from "../config/choose-model.ts";
import { LIMITS } from "../limits.ts";
import type { EventData, NewEvent, Usage } from "../log/events.ts";
import { type RunState, statusOf } from "../log/state.ts";
import { fail } from "./ending.ts";
import { type Move, move } from "./move.ts";

const DEFAULT_OUTPUT_TOKENS = 4_096;
/** A reply capped below this is not worth asking for. */
const LEAST_OUTPUT_TOKENS = 16;

type Reservation = EventData["model.started"]["reserved"];

export function exhausted(state: RunState, part: keyof Budget): NewEvent[] {
  const message = `The run's ${part} budget of ${state.run.budget[part]} is used up. Fork it with a larger budget to go on.`;
  return fail("budget_exhausted", message);
}

export function secondsDeadline(state: RunState): number {
  return state.updatedAt + Math.ceil((state.run.budget.seconds - state.usage.seconds) * 1000);
}

export function usageOf({ usage }: RunState): Usage {
  return { ...usage, seconds: Math.round(usage.seconds * 1000) / 1000 };
}

export function enforceLimits(state: RunState, now: number): Move | undefined {
  if (state.seq >= LIMITS.events) return move(...fail("run_too_large", `A run holds at most ${LIMITS.events} events.`));
  // The clock stands while a run waits, but between two calls a run with an open request only looks as if it did.
  const outOfTime = (statusOf(state) === "running" ? now : state.updatedAt) >= secondsDeadline(state);
  return outOfTime ? move(...exhausted(state, "seconds")) : undefined;
}

export function hasCallsLeft(state: RunState, count = 1): boolean {
  return state.usage.tool_calls + count <= state.run.budget.tool_calls;
}

export function contextTokens(state: RunState): number {
  return modelSettings(state.agent).context_tokens ?? 64_000;
}

export function outputTokens(state: RunState): number {
  const fallback = Math.min(DEFAULT_OUTPUT_TOKENS, Math.floor(contextTokens(state) / 4));
  return modelSettings(state.agent).max_output_tokens ?? fallback;
}

/**
 * Sets aside the most that a model call can cost, beside what the calls in flight have set aside. The reply is capped
 * to what is left; while other calls may yet hand some back, this one waits for them instead.
 */
export function reserve(state: RunState, model: string, input: number): Reservation | "wait" | NewEvent[] {
  const { budget } = state.run;
  if (state.usage.turns >= budget.turns) return state.turns.size > 0 ? "wait" : exhausted(state, "turns");
  const price = priceOf(state.agent, model);
  if (budget.usd !== null && !price) {
    return fail("prices_missing", `The run has a usd budget, but the agent's model.prices has no price for ${model}.`);
  }
  const held = [...state.turns.values()].map(({ reserved }) => reserved);
  const byTokens = budget.tokens - state.usage.tokens - held.reduce((sum, r) => sum + r.input + r.output, input);
  const cost = (output: number): number | null => costOf(price, { input, output, cached: 0, reasoning: 0 });
  const spent = held.reduce((sum, r) => sum + (r.usd ?? 0), (state.usage.usd ?? 0) + (cost(0) ?? 0));
  const usdLeft = (budget.usd ?? Infinity) - spent;
  const byUsd = usdLeft < 0 ? 0 : price?.output ? Math.floor((usdLeft * 1e6) / price.output) : Infinity;

  const wanted = outputTokens(state);
  const output = Math.min(wanted, byTokens, byUsd);
  if (output < wanted && held.length > 0) return "wait";
  if (output < LEAST_OUTPUT_TOKENS) return exhausted(state, byTokens <= byUsd ? "tokens" : "usd");
  return { input, output, usd: cost(output) };
}
