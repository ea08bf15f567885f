// Runs that come from other runs: forks and follow-ups.
import { replay } from "../log/apply.ts";
import { type Exchange, event, type NewEvent, type RunCreated, type RunEvent } from "../log/events.ts";
import type { RunState } from "../log/state.ts";
import { asText } from "../values/json.ts";
import { shorten } from "../values/text.ts";
import { sentWrites } from "./approval.ts";
import { callFinished, dropCall } from "./outcomes.ts";
import { withdraw } from "./requests.ts";

const REMEMBERED_EXCHANGES = 10;
const REMEMBERED_CALLS = 30;

export type Inheritance = Pick<RunCreated, "parent_id" | "thread_id" | "inherited" | "live_ancestors">;

export function inheritanceFrom(parent: RunState): Inheritance {
  const live = [...(parent.run.live_ancestors ?? []), ...(parent.ending ? [] : [parent.run.id])];
  return {
    parent_id: parent.run.id,
    thread_id: parent.run.thread_id,
    inherited: sentWrites(parent),
    live_ancestors: live.length > 0 ? live : undefined,
  };
}

/** The thread so far, for a follow-up: each task, what was called with what result, and how it ended. */
export function historyAfter({ run, calls, notes, ending }: RunState): Exchange[] {
  const made = [...calls.values()].slice(-REMEMBERED_CALLS).map(({ tool, args, status, text, error }) => {
    return `${tool} ${shorten(JSON.stringify(args), 300)}: ${status}. ${shorten(text ?? error?.message ?? "", 600)}`;
  });
  const end = ending?.result ? asText(ending.result.answer) : `The run ${ending?.status}: ${ending?.error?.message}`;
  const task = [run.task, ...notes.map(({ text }) => text)].join("\n");
  const reply = [...(made.length > 0 ? ["Calls made:", ...made, ""] : []), shorten(end, 8_000)].join("\n");
  return [...(run.history ?? []), { task: shorten(task, 8_000), reply }].slice(-REMEMBERED_EXCHANGES);
}

/**
 * The start of a fork's log: its own `run.created`, the parent's events up to `at` but short of the parent's ending, and
 * then what parts it from the parent. Open requests are void, and a call in flight or in doubt has the result that the parent
 * later got, where that is a success.
 */
export function forkLog(
  parent: RunState,
  log: readonly RunEvent[],
  at: number,
  created: RunCreated,
  now: string,
): { copied: RunEvent[]; parting: NewEvent[] } {
  const ending = log.findIndex(({ type }) => type === "run.stopping" || type === "run.finished");
  // A run is routed in the same write that creates it, so there is no state between those two events.
  const length = Math.max(2, Math.min(at, ending === -1 ? log.length : ending));
  const first: RunEvent = { seq: 1, at: now, type: "run.created", data: { ...created, forked_at: length } };
  const copied = [first, ...log.slice(1, wholeMoves(log, length))];
  const state = replay(copied);
  const inFlight = [...state.openCalls].filter(({ status }) => status === "running" || status === "unknown");
  const parting = [
    event("run.forked", { parent_id: parent.run.id, at: copied.length }),
    ...state.requests.values().map((request) => withdraw(request)),
    ...inFlight.flatMap((call) => {
      const later = parent.calls.get(call.id);
      if (later?.status === "ok") return [callFinished(call, "ok", { output: later.output })];
      const withCaller = call.status === "running" && call.request;
      return withCaller ? [dropCall(call, "The run was forked while the caller had this call.")] : [];
    }),
  ];
  return { copied, parting };
}

/**
 * Two moves cannot be cut in half. A runbook step that had started would run for ever, and a checkpoint without its
 * revision or abandonment would let the writes through that it dropped.
 */
function wholeMoves(log: readonly RunEvent[], length: number): number {
  const [last, next] = [log[length - 1], log[length]];
  const inStep = last?.type === "step.started" && next?.type === "step.finished" && next.data.step === last.data.step;
  const inCheckpoint = last?.type === "checkpoint.decided" && ["revise", "abandon"].includes(last.data.decision);
  return inStep || inCheckpoint ? length + 1 : length;
}
