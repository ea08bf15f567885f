// Every tool call, whether a plan step or a model asked for it, goes out through `advanceCall` or not at all.
import { argumentFaults } from "../config/arguments.ts";
import { isClientTool, type ToolConfig } from "../config/tool.ts";
import { event } from "../log/events.ts";
import { activePlan, awaitsPlanApproval, type Call, must, type RunState } from "../log/state.ts";
import { strategyOf } from "../prompts/prompt.ts";
import { describeFault, suggest } from "../values/faults.ts";
import { earlierEqualWrite, isGuarded, needsApproval } from "./approval.ts";
import { exhausted, hasCallsLeft } from "./budget.ts";
import { isPlanOnHold, isStale } from "./checkpoints.ts";
import { aboutCall } from "./handoff.ts";
import { firstMove, type Move, move } from "./move.ts";
import { callFinished, dropCall } from "./outcomes.ts";
import { callsOverlap } from "./overlap.ts";
import { isForemost } from "./ready.ts";
import { isWanted, openRequest } from "./requests.ts";

export function advanceCalls(state: RunState, now: number): Move | undefined {
  const full = !hasRoomForCall(state);
  return firstMove(state.openCalls, (call) => {
    if (call.request) return undefined;
    if (call.status === "unknown") return askAboutOutcome(state, call, now);
    if (isWithdrawn(state, call)) return move(dropCall(call, "The step that asked for it was dropped."));
    if (call.status !== "queued") return undefined;
    if (!isWanted(state, call)) return move(dropCall(call, "The step that asked for it was dropped."));
    return full || (call.retryAt ?? 0) > now ? undefined : advanceCall(state, call, now);
  });
}

/** For a call with no open request. Once a client tool's request is void, no result can come. */
function isWithdrawn({ tools }: RunState, { status, tool }: Call): boolean {
  return status === "running" && isClientTool(must(tools.get(tool), "tool"));
}

function advanceCall(state: RunState, call: Call, now: number): Move | undefined {
  if (!isItsTurn(state, call)) return undefined;
  const tool = state.tools.get(call.tool);
  if (!tool) {
    return refuse(
      call,
      "unknown_tool",
      `There is no tool ${call.tool}. ${suggest(call.tool, [...state.tools.keys()])}`,
    );
  }
  const reply = call.origin?.conversation.reply;
  if (reply && call.attempts === 0) {
    const problem = call.malformed ?? argumentFaults(tool, call.args).map(describeFault).join(" ");
    if (problem) return refuse(call, "invalid_arguments", problem);
    if (call.write && !call.approval && isStale(state, reply)) {
      return refuse(call, "outdated", "Not sent: a message came meanwhile. Call it again if it is still right.");
    }
  }
  // A dry run opens no approval, so it cannot send a read that needs one either.
  if (state.run.dry_run && (call.write || isGuarded(tool, call.args))) {
    return move(callFinished(call, "dry_run", { output: { dry_run: true } }));
  }
  if (!hasCallsLeft(state)) return runningCalls(state) > 0 ? undefined : move(...exhausted(state, "tool_calls"));
  return (call.cleared ? undefined : askForApproval(state, call, tool, now)) ?? send(state, call, tool, now);
}

function refuse(call: Call, code: string, message: string): Move {
  return move(callFinished(call, "failed", { error: { code, message } }));
}

function runningCalls(state: RunState): number {
  let count = 0;
  for (const call of state.openCalls) if (call.status === "running" && !call.request) count++;
  return count;
}

export function hasRoomForCall(state: RunState): boolean {
  const oneAtATime = activePlan(state) !== undefined && strategyOf(state) === "rewoo";
  return runningCalls(state) < (oneAtATime ? 1 : state.agent.planning.max_parallel);
}

/** Within one reply or one step, a write waits for the calls before it, and the calls after it wait for it. */
function isItsTurn(state: RunState, call: Call): boolean {
  if (activePlan(state) && awaitsPlanApproval(state)) return false;
  for (const other of state.openCalls) {
    if (other === call) break;
    // Two call steps have writes open at once only if both are concurrent.
    const neighbours = other.write && call.write && !other.origin && !call.origin;
    const ordered = neighbours || (other.step === call.step && (other.write || call.write));
    if (ordered && !callsOverlap(state, other, call)) return false;
  }
  if (!call.write) return true;
  const slots = call.origin?.conversation.reply?.slots ?? [];
  if (slots.some((slot) => slot.asked.name === "ask_user" && !slot.filled)) return false;
  const plan = activePlan(state);
  if (!plan) return true;
  if (isPlanOnHold(state)) return false;
  // A goal step's write is a barrier too, which only shows once the model asks for it.
  return !call.origin || isForemost(state, plan, call.step);
}

function askForApproval(state: RunState, call: Call, tool: ToolConfig, now: number): Move | undefined {
  const repeated = call.write && !call.repeatApproved ? earlierEqualWrite(state, call) : undefined;
  const unapproved = !call.approval && (needsApproval(state, tool, call.args) || awaitsPlanApproval(state));
  if (!repeated && !unapproved) return undefined;
  const writes = [{ step: call.step ?? null, tool: call.tool, args: call.args, unresolved: false }];
  const repeat = repeated && { repeat_of: repeated.call_id, repeat_of_run: repeated.run_id };
  return move(openRequest(state, now, { kind: "write", ...aboutCall(call), writes, ...repeat }));
}

function askAboutOutcome(state: RunState, call: Call, now: number): Move {
  const known = { error: must(call.error, "error"), idempotency_key: must(call.idempotencyKey, "key") };
  return move(openRequest(state, now, { kind: "unknown_outcome", ...aboutCall(call), ...known }));
}

type Sendable = Pick<Call, "id" | "args" | "attempts"> & Partial<Call>;

export function send(state: RunState, call: Sendable, tool: ToolConfig, now: number): Move {
  const { id, step, args, approval, early } = call;
  const attempt = call.attempts + 1;
  const idempotencyKey = call.idempotencyKey ?? `${state.run.id}:${encodeURIComponent(id)}`;
  const about = { call_id: id, step, tool: tool.name, args, idempotency_key: idempotencyKey };
  const started = event("tool.started", { ...about, effect: tool.effect, attempt, approval, early });
  if (isClientTool(tool)) return move(started, openRequest(state, now, { kind: "client_tool", ...about }));
  const request = { runId: state.run.id, agent: state.agent, tool, args, idempotencyKey };
  return { events: [started], effect: { type: "tool", callId: id, attempt, request } };
}
