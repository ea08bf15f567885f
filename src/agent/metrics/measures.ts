import { replay } from "../log/apply.ts";
import { isFinished, type RunState } from "../log/state.ts";
import { adherenceOf, decisionsOf, eventsOf, forkSeq, type Log, sum } from "../report/history.ts";

export const MEASURES = [
  ...["ended", "succeeded", "completed", "cancelled", "seconds", "turns", "tool_calls", "tokens", "usd", "priced"],
  ...["plans", "adherence", "revisions", "adjusted", "abandoned", "misses", "approvals", "approval_seconds"],
] as const;

/** Sums over runs that were all planned (1) or all unplanned (0). */
export type Measures = Record<(typeof MEASURES)[number] | "planned", number>;

/** What an ended run adds to the metrics. A fork adds only what happened after it parted from its parent. */
export function measuresOf(state: RunState, log: Log): Measures {
  const { ending, usage, routing, plan } = state;
  const forked = forkSeq(log);
  const own = log.slice(forked);
  const before = forked > 0 ? replay(log.slice(0, forked)) : undefined;
  const spent = (part: keyof typeof usage): number => (usage[part] ?? 0) - (before?.usage[part] ?? 0);
  const { intended, followed } = adherenceOf(state, log);
  const due = intended.filter((id) => {
    const atFork = before?.plan?.steps.get(id);
    return !atFork || !isFinished(atFork);
  });
  const revisions = eventsOf(own, "plan.revised").length;
  const abandoned = eventsOf(own, "plan.abandoned").length;
  const approvals = decisionsOf(own).filter(({ kind, action }) => {
    return (kind === "plan" || kind === "write") && action !== null && action !== "void";
  });
  return {
    // A run whose planner failed counts against planning.
    planned: Number(plan !== undefined || routing?.decision === "plan"),
    ended: 1,
    succeeded: Number(ending?.status === "succeeded"),
    completed: Number(ending?.result?.outcome === "completed"),
    cancelled: Number(ending?.status === "cancelled"),
    seconds: spent("seconds"),
    turns: spent("turns"),
    tool_calls: spent("tool_calls"),
    tokens: spent("tokens"),
    usd: spent("usd"),
    priced: Number(usage.usd !== null || usage.turns === 0),
    plans: Number(due.length > 0),
    adherence: due.filter((id) => followed.includes(id)).length / Math.max(1, due.length),
    revisions,
    adjusted: Number(revisions + abandoned > 0),
    abandoned,
    misses: Number(eventsOf(own, "route.decided").some(({ data }) => data.miss)),
    approvals: approvals.length,
    approval_seconds: sum(approvals.map(({ waited_seconds }) => waited_seconds ?? 0)),
  };
}
