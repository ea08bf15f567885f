// The approval policy and the write ledger: whether a call may go out, and what an approver is shown.
import type { ToolConfig } from "../config/tool.ts";
import { fingerprintOf } from "../log/apply-calls.ts";
import { event, type NewEvent, type SentWrite, type ShownWrite } from "../log/events.ts";
import type { Call, RunState, StepState } from "../log/state.ts";
import { isBarrier } from "../plan/graph.ts";
import { resolveStep, worldOf } from "../plan/resolve.ts";
import { judge } from "../values/conditions.ts";
import type { JsonObject } from "../values/json.ts";
import { scopeOf } from "../values/path.ts";

export function needsApproval(state: RunState, tool: ToolConfig, args: JsonObject): boolean {
  if (state.run.dry_run) return false;
  // Only a person can rule out that a live ancestor is about to make the same write.
  if (tool.effect === "write" && state.run.live_ancestors?.length) return true;
  if (tool.approval === undefined) return tool.effect === "write" && state.agent.approval !== "never";
  return isGuarded(tool, args);
}

/** Whether the tool's own `approval` asks. `args` comes last, so that an argument of that name cannot stand in for them. */
export function isGuarded({ approval }: ToolConfig, args: JsonObject): boolean {
  if (typeof approval !== "object") return approval === "always";
  return judge(approval, scopeOf({ ...args, args })) !== false;
}

/** For each of a step's calls, the request that approved it; `undefined` when one that needs approval has none. */
export function approvalsFor(
  state: RunState,
  step: string,
  tool: ToolConfig,
  calls: JsonObject[],
): (string | undefined)[] | undefined {
  const grant = state.grants.get(step);
  const unseen = grant?.open === true && calls.length <= state.agent.planning.max_items;
  const approvals = calls.map((args) => {
    return unseen || grant?.fingerprints.has(fingerprintOf(tool.name, args)) ? grant?.request : undefined;
  });
  return calls.every((args, index) => approvals[index] || !needsApproval(state, tool, args)) ? approvals : undefined;
}

/** The pending writes that no approval covers yet, with their values as far as they are known. */
export function writesToShow(state: RunState): ShownWrite[] {
  const world = worldOf(state);
  const pending = [...(state.plan?.steps.values() ?? [])].filter(({ status }) => status === "pending");
  return pending.flatMap(({ step }: StepState): ShownWrite[] => {
    const tool = state.tools.get(step.tool ?? "");
    const resolution = tool && isBarrier(step, state.tools) ? resolveStep(world, step, tool) : undefined;
    if (!tool || resolution?.kind !== "calls") return [];
    const grant = state.grants.get(step.id);
    const { calls } = resolution;
    const shown = calls.every(({ args }) => grant?.fingerprints.has(fingerprintOf(tool.name, args)));
    if (shown || (grant?.open && calls.length <= state.agent.planning.max_items)) return [];
    return calls.map(({ args, missing, conditional }) => ({
      step: step.id,
      tool: tool.name,
      args,
      unresolved: missing.length > 0,
      ...(missing.length > 0 && { waiting_for: missing }),
      ...(conditional && { conditional }),
    }));
  });
}

function asSent(state: RunState, call: Call): SentWrite | undefined {
  const unsettled = call.status === "running" || call.status === "unknown" || call.uncertain;
  if (!call.write || !(unsettled || call.status === "ok")) return undefined;
  const status = unsettled ? "unknown" : "done";
  return { run_id: state.run.id, call_id: call.id, tool: call.tool, args: call.args, status };
}

/** An equal write that is done, or may be, in this run or an ancestor. */
export function earlierEqualWrite(state: RunState, call: Call): SentWrite | undefined {
  const equals = (state.ledger.get(call.fingerprint) ?? []).filter((other) => other !== call);
  return equals.map((other) => asSent(state, other)).findLast(Boolean) ?? state.inherited.get(call.fingerprint);
}

/** Records the writes of live ancestors that this run did not know of. */
export function learnOfWrites(state: RunState, ancestors: SentWrite[]): NewEvent[] {
  const writes = ancestors.filter(({ tool, args }) => !state.inherited.has(fingerprintOf(tool, args)));
  return writes.length > 0 ? [event("ledger.inherited", { writes })] : [];
}

/** The ledger that a fork or a follow-up inherits. */
export function sentWrites(state: RunState): SentWrite[] {
  return [...state.inherited.values(), ...[...state.calls.values()].flatMap((call) => asSent(state, call) ?? [])];
}
