import { bindArguments, readArguments } from "../config/arguments.ts";
import type { FunctionCall } from "../ports.ts";
import { isControlFunction } from "../prompts/functions.ts";
import { compactedResult, describeResult } from "../prompts/results.ts";
import { addCall, freeCallId } from "./apply-calls.ts";
import type { EventData } from "./events.ts";
import { type Conversation, isSlot, must, type RunState, type Slot } from "./state.ts";
import { entryOf, fillSlot, newConversation, writeSlot } from "./transcript.ts";

export function startTurn(state: RunState, data: EventData["model.started"]): void {
  const conversation = state.conversations.get(data.step) ?? newConversation(data, state.seq);
  state.conversations.set(data.step, conversation);
  Object.assign(conversation, { busy: true, error: undefined, retryAt: undefined });
  state.turns.set(data.turn, { conversation, startedSeq: state.seq, model: data.model, reserved: data.reserved });
  state.usage.turns++;
}

export function finishTurn(state: RunState, data: EventData["model.finished"]): void {
  const { conversation, startedSeq } = must(state.turns.get(data.turn), `turn ${data.turn}`);
  state.turns.delete(data.turn);
  charge(state, data);
  conversation.busy = false;
  // A reply to a conversation that closed meanwhile is paid for and not acted on.
  if (state.conversations.get(conversation.step) !== conversation) return;
  const { message } = data;
  if (message) {
    const truncated = data.truncated ?? false;
    const slots = message.calls.map((asked, index) =>
      openSlot(state, conversation, asked, truncated && index === message.calls.length - 1),
    );
    conversation.entries.push(entryOf(message), ...slots);
    conversation.reply = { turn: data.turn, seenSeq: startedSeq, message, truncated, slots };
    conversation.failures = 0;
  } else {
    conversation.error = data.error;
    conversation.retryAt = data.retry_at === undefined ? undefined : Date.parse(data.retry_at);
    conversation.failures = data.fallback ? 0 : conversation.failures + 1;
    conversation.onFallback ||= data.fallback ?? false;
  }
  conversation.entries.push(...conversation.inbox.splice(0));
}

function charge({ usage }: RunState, data: EventData["model.finished"]): void {
  usage.input_tokens += data.usage.input;
  usage.output_tokens += data.usage.output;
  usage.cached_tokens += data.usage.cached;
  usage.reasoning_tokens += data.usage.reasoning;
  usage.tokens = usage.input_tokens + usage.output_tokens;
  if (data.usd !== null) usage.usd = (usage.usd ?? 0) + data.usd;
}

function openSlot(state: RunState, conversation: Conversation, asked: FunctionCall, cutOff: boolean): Slot {
  const slot: Slot = { ...entryOf({ role: "tool", call_id: asked.id, content: "" }), asked, filled: false };
  const acting = conversation.purpose === "act" || conversation.purpose === "step";
  if (!acting || isControlFunction(asked.name)) return slot;
  const read = readArguments(asked.arguments, cutOff);
  const bound = bindArguments(state.tools.get(asked.name), read.args, state.run.input);
  slot.call = addCall(state, {
    id: freeCallId(state, /^[\w-]{1,64}$/.test(asked.id) ? asked.id : "call"),
    tool: asked.name,
    args: bound.args,
    malformed: read.problem ?? bound.problem,
    step: conversation.step,
    origin: { conversation, slot },
  });
  return slot;
}

export function tell(state: RunState, data: EventData["model.told"]): void {
  const conversation = must(state.conversations.get(data.step), "conversation");
  const { reply } = conversation;
  if (data.fault === "evidence") conversation.evidenceQueried = true;
  else if (data.fault && reply && !reply.faulted) {
    reply.faulted = true;
    conversation.faults++;
  }
  const slot = reply?.slots.find((each) => !each.filled && each.asked.id === data.reply_to);
  if (slot) {
    fillSlot(state, conversation, slot, data.text);
    return;
  }
  conversation.entries.push(entryOf({ role: "user", content: data.text }));
  if (reply?.slots.length === 0) conversation.reply = undefined;
}

export function addNote(state: RunState, { text, quiet }: EventData["message.received"]): void {
  const content = `${quiet ? "News since the run began" : "Message from the user"}: ${text}`;
  state.notes.push({ seq: state.seq, text: content, interrupts: !quiet });
  // News calls for a look before the next write, but does not outdate that look: a storm would hold the write for ever.
  if (quiet && state.conversations.get(undefined)?.trigger !== "before_write") state.lastReadSeq = state.seq;
  for (const conversation of state.conversations.values()) {
    (conversation.busy ? conversation.inbox : conversation.entries).push(entryOf({ role: "user", content }));
  }
}

/** Only tool results shrink. Assistant messages stay as they were written, and every call keeps its result. */
export function compact(state: RunState, { step, upto, squeeze }: EventData["context.compacted"]): void {
  const conversation = must(state.conversations.get(step), "conversation");
  Object.assign(conversation, { compactedUpto: upto, squeeze, error: undefined });
  for (const [index, entry] of conversation.entries.entries()) {
    if (!isSlot(entry) || (!entry.call && entry.asked.name !== "read_output")) continue;
    if (index < upto) writeSlot(entry, compactedResult(entry.call));
    else if (entry.call) writeSlot(entry, describeResult(entry.call, squeeze));
  }
}
