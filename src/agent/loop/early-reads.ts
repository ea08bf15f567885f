// Reads that start while the planner is still writing. The plan's steps take them over once it proves valid.
import { argumentFaults } from "../config/arguments.ts";
import { isClientTool } from "../config/tool.ts";
import { fingerprintOf, freeCallId } from "../log/apply-calls.ts";
import type { Call, RunState } from "../log/state.ts";
import { checkSteps } from "../plan/check.ts";
import { dependenciesOf, isBarrier } from "../plan/graph.ts";
import { nameSteps } from "../plan/names.ts";
import { tidyStep } from "../plan/read.ts";
import { resolveStep, unmetExpectation, type World } from "../plan/resolve.ts";
import { type Step, stepSchema } from "../plan/schema.ts";
import { strategyOf } from "../prompts/prompt.ts";
import type { Json } from "../values/json.ts";
import { hasCallsLeft } from "./budget.ts";
import { hasRoomForCall, send } from "./calls.ts";
import { checkpointPolicy } from "./checkpoints.ts";
import type { Move } from "./move.ts";

/** The steps that a turn in flight has written so far. It is not logged: a crash loses the turn anyway. */
export interface Draft {
  turn: number;
  steps: Step[];
  /** It has reached a write, or a step that is not valid, and nothing beyond that starts early. */
  closed: boolean;
}

export function mayStream(state: RunState, turn: number): boolean {
  const strategy = strategyOf(state);
  return (
    state.turns.get(turn)?.conversation.purpose === "plan" &&
    !state.plan &&
    (strategy === "dag" || strategy === "adaptive") &&
    state.agent.approval !== "plan" &&
    checkpointPolicy(state) !== "every_step"
  );
}

export function extendDraft(state: RunState, draft: Draft, written: Json): Draft {
  const existing = draft.steps.map(({ id }) => id);
  const step = stepSchema.safeParse(nameSteps([tidyStep(written)], null, existing)[0]).data;
  const context = { agent: state.agent, strategy: strategyOf(state), existing };
  const closed = { ...draft, closed: true };
  if (draft.closed || !step || draft.steps.length >= state.agent.planning.max_steps) return closed;
  const checked = checkSteps({ steps: [step] }, context);
  // More than one step means a runbook, which may hold writes.
  if (!checked.ok || checked.value.length > 1 || isBarrier(step, state.tools)) return closed;
  return { ...draft, steps: [...draft.steps, step] };
}

/** A read from that turn that no step has taken over, and that no write has outdated. */
export function earlyRead(state: RunState, turn: number | undefined, fingerprint: string): Call | undefined {
  if (turn === undefined) return undefined;
  return state.ledger.get(fingerprint)?.find((call) => call.early === turn && call.createdSeq > state.lastWriteSeq);
}

export function startEarlyRead(state: RunState, draft: Draft | undefined): Move | undefined {
  if (!draft || !state.turns.has(draft.turn) || !hasCallsLeft(state) || !hasRoomForCall(state)) return undefined;
  const outputs = new Map<string, Json>();
  const world: World = {
    input: state.run.input,
    step: () => undefined,
    output: (id) => outputs.get(id),
    isPending: (id) => !outputs.has(id),
  };
  const made = (tool: string, args: Call["args"]): Call | undefined =>
    earlyRead(state, draft.turn, fingerprintOf(tool, args));
  let next: Move | undefined;
  for (const step of draft.steps) {
    const tool = state.tools.get(step.tool ?? "");
    if (!tool || isClientTool(tool) || dependenciesOf(step, []).keys().some(world.isPending)) continue;
    const resolution = resolveStep(world, step, tool);
    if (resolution.kind !== "calls") continue;
    if (resolution.calls.some(({ args, missing }) => missing.length + argumentFaults(tool, args).length > 0)) continue;

    const calls = resolution.calls.map(({ args }) => made(tool.name, args));
    const index = calls.indexOf(undefined);
    const args = resolution.calls[index]?.args;
    if (args) {
      const id = freeCallId(state, resolution.items ? `${step.id}.${index}` : step.id);
      next ??= send(state, { id, step: step.id, args, attempts: 0, early: draft.turn }, tool, state.updatedAt);
    }
    // A surprise holds the plan here, just as it will once the plan is accepted.
    if (step.on_error !== "continue" && calls.some((call) => call?.status === "failed")) return undefined;
    if (!calls.every((call) => call?.status === "ok")) continue;
    const output = resolution.items?.map((at) => calls[at ?? -1]?.output ?? null) ?? calls[0]?.output ?? null;
    if (unmetExpectation(world, step, output)) return undefined;
    outputs.set(step.id, output);
  }
  return next;
}
