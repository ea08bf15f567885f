import { signalOf } from "../health/signals.ts";
import { describeResult } from "../prompts/results.ts";
import { asText, canonical, type JsonObject } from "../values/json.ts";
import type { EventData, SentWrite } from "./events.ts";
import { type Call, must, type RunState } from "./state.ts";
import { fillSlot } from "./transcript.ts";

export function fingerprintOf(tool: string, args: JsonObject): string {
  return `${tool} ${canonical(args)}`;
}

/** `wanted`, or a variant of it that no call has yet. */
export function freeCallId(state: RunState, wanted: string): string {
  let id = wanted;
  for (let n = state.calls.size + 1; state.calls.has(id) || id === "input"; n++) id = `${wanted}_${n}`;
  return id;
}

export function addCall(state: RunState, fields: Pick<Call, "id" | "tool" | "args"> & Partial<Call>): Call {
  const call: Call = {
    fingerprint: fingerprintOf(fields.tool, fields.args),
    write: state.tools.get(fields.tool)?.effect === "write",
    status: "queued",
    createdSeq: state.seq,
    attempts: 0,
    ...fields,
  };
  state.calls.set(call.id, call);
  state.openCalls.add(call);
  return call;
}

export function startCall(state: RunState, data: EventData["tool.started"]): void {
  const { call_id: id, tool, args, early } = data;
  const call = state.calls.get(id) ?? addCall(state, { id, tool, args, early });
  if (call.attempts === 0) {
    const equals = state.ledger.get(call.fingerprint) ?? [];
    equals.push(call);
    state.ledger.set(call.fingerprint, equals);
  }
  call.status = "running";
  call.attempts = data.attempt;
  call.idempotencyKey = data.idempotency_key;
  call.retryAt = undefined;
  call.cleared = true;
  state.usage.tool_calls++;
}

export function finishCall(state: RunState, data: EventData["tool.finished"]): void {
  const call = must(state.calls.get(data.call_id), `call ${data.call_id}`);
  call.error = data.error;
  if (data.status === "unknown") call.uncertain = true;
  if (data.error?.code === "interrupted") call.interruptions = (call.interruptions ?? 0) + 1;
  if (data.retry_at !== undefined) {
    call.status = "queued";
    call.retryAt = Date.parse(data.retry_at);
    return;
  }
  call.status = data.status;
  call.retryAt = undefined;
  // An unknown outcome stays open until a person settles it.
  if (data.status === "unknown") return;
  call.uncertain = false;
  call.output = data.output;
  call.text = data.output === undefined ? undefined : asText(data.output);
  state.openCalls.delete(call);
  call.signal = signalOf(state, call);
  if (data.status === "ok") state[call.write ? "lastWriteSeq" : "lastReadSeq"] = state.seq;
  if (call.origin) {
    const { conversation, slot } = call.origin;
    fillSlot(state, conversation, slot, describeResult(call, conversation.squeeze));
  }
}

export function inheritWrites(state: RunState, writes: SentWrite[]): void {
  for (const write of writes) state.inherited.set(fingerprintOf(write.tool, write.args), write);
}

export function resetCallsForFork(state: RunState): void {
  for (const call of state.openCalls) {
    call.approval = undefined;
    call.cleared = false;
    call.repeatApproved = false;
  }
}
