import type { Call, Conversation, RunState } from "../log/state.ts";
import { isGoalStep } from "../plan/schema.ts";
import { digest } from "../values/text.ts";
import type { Signal } from "./filter.ts";

const UNFINISHED_JOB =
  /(?:status|state|phase)"\s*:\s*"(?:pending|queued|running|in[ _-]?progress|processing|waiting|start(?:ed|ing)|provisioning|deploying)"|"(?:is_?)?(?:done|ready|completed?|finished)"\s*:\s*false/i;
/** Parts of an output that differ on every call and tell nothing: times, request ids and durations. */
const VOLATILE =
  /\d{4}-\d\d-\d\d[T ][\d:.]+|"(?:request_?id|trace_?id|took|took_ms|elapsed\w*|duration\w*|timestamp|ts)"\s*:\s*[^,}]+/gi;
/** A job that only looks unfinished is given this many polls. A tool marked `poll` has no limit. */
const PATIENCE = 25;
const SUBSTANTIAL_CHARS = 200;
const COMPARED_CHARS = 20_000;

function gistOf(call: Call): string {
  if (call.text === undefined) return call.status;
  const kept = call.text.slice(0, COMPARED_CHARS).replace(VOLATILE, "");
  return digest(call.text.length > COMPARED_CHARS ? kept + call.text.length : kept);
}

/** Classifies a call that has just settled, and remembers its output. */
export function signalOf(state: RunState, call: Call): Signal {
  const gist = gistOf(call);
  const known = state.outputsSeen.has(gist);
  state.outputsSeen.add(gist);
  call.gist = gist;
  // Reading again after a write is checking, not repeating.
  const repeats = (state.ledger.get(call.fingerprint) ?? []).filter(
    (other) => other !== call && other.gist === gist && (call.write || other.createdSeq > state.lastWriteSeq),
  ).length;
  if (call.status !== "ok" && call.status !== "dry_run") return repeats >= 2 ? "loop" : "error";
  if (state.tools.get(call.tool)?.poll) return "poll";
  if (repeats === 0) {
    if (!known || call.write) return "fresh";
    return (call.text?.length ?? 0) < SUBSTANTIAL_CHARS ? "stale" : "echo";
  }
  if (repeats < PATIENCE && UNFINISHED_JOB.test(call.text?.slice(0, COMPARED_CHARS) ?? "")) return "poll";
  return repeats === 1 ? "repeat" : "loop";
}

/** How many turns a goal step has taken beyond an even share of the run's budget. */
export function overrunOf(state: RunState, conversation: Conversation): number {
  if (conversation.purpose !== "step") return 0;
  const goals = [...(state.plan?.steps.values() ?? [])].filter(({ step }) => isGoalStep(step)).length;
  const share = Math.max(5, Math.ceil(state.run.budget.turns / Math.max(1, goals)));
  return Math.max(0, conversation.health.turns + 1 - share);
}
