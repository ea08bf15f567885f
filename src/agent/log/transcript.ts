import { newHealth, observe } from "../health/filter.ts";
import { overrunOf } from "../health/signals.ts";
import type { Message } from "../ports.ts";
import { estimateTokens } from "../prompts/tokens.ts";
import type { Conversation, Entry, RunState, Slot } from "./state.ts";

export type Opening = Pick<Conversation, "purpose" | "step" | "trigger">;

export function newConversation({ purpose, step, trigger }: Opening, openedSeq: number): Conversation {
  return {
    purpose,
    step,
    trigger,
    openedSeq,
    entries: [],
    inbox: [],
    busy: false,
    failures: 0,
    onFallback: false,
    faults: 0,
    evidenceQueried: false,
    compactedUpto: 0,
    squeeze: 0,
    health: newHealth(),
  };
}

export function entryOf(message: Message): Entry {
  const calls = message.role === "assistant" ? message.calls.map((call) => call.id + call.name + call.arguments) : [];
  return { message, tokens: 8 + estimateTokens(message.content + calls.join("")) };
}

export function writeSlot(slot: Slot, content: string): void {
  Object.assign(slot, entryOf({ role: "tool", call_id: slot.asked.id, content }));
}

/** Gives a function call its one result. The last result of a reply closes it, and counts towards the run's health. */
export function fillSlot(state: RunState, conversation: Conversation, slot: Slot, content: string): void {
  writeSlot(slot, content);
  slot.filled = true;
  const { reply } = conversation;
  if (!reply?.slots.every((each) => each.filled)) return;
  if (!reply.faulted) conversation.faults = 0;
  conversation.reply = undefined;
  const signals = reply.slots.flatMap((each) => each.call?.signal ?? []);
  if (signals.length > 0) observe(conversation.health, signals, overrunOf(state, conversation));
}
