// Reads a reply's body. The SDK's own stream is not used: it hides keep-alive comments from the stall timer, rounds
// long numbers, and reads a plain JSON reply as an empty stream.
import { createParser } from "eventsource-parser";
import { isObject, type JsonObject, tryParseJson } from "../agent/values/json.ts";

const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export interface EventSink {
  /** True when nothing more can follow. */
  take(event: JsonObject): boolean;
  /** Bytes have arrived. `ended` says that only the closing of the connection is still to come. */
  progress(ended: boolean): void;
}

/** The body is not a model's reply at all, so asking again will not help. */
export class NotAReply extends Error {}

/**
 * Hands over each server-sent event, or the whole body when it is JSON; the first character tells which, since the
 * content type is often wrong. It reads on past the last event, because only a drained connection is reused.
 */
export async function readEvents(response: Response, sink: EventSink): Promise<void> {
  const decoder = new TextDecoder();
  let ended = false;
  const deliver = (text: string, name?: string): void => {
    const value = tryParseJson(text);
    if (name === "error") ended = sink.take({ error: value ?? text });
    else if (isObject(value)) ended = sink.take(value);
    else throw new Error(`it sent malformed JSON: ${text}`);
  };
  const parser = createParser({
    onEvent({ event, data }) {
      if (data.trim() === "[DONE]") ended = true;
      else if (!ended && data.trim() !== "" && event !== "ping") deliver(data, event);
    },
  });

  let streamed: boolean | undefined;
  let held = "";
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.byteLength;
    if (bytes > MAX_REPLY_BYTES) throw new NotAReply(`it is longer than ${MAX_REPLY_BYTES} bytes`);
    held += decoder.decode(chunk, { stream: true });
    if (streamed === undefined && held.trim() !== "") streamed = /^\s*[:deir]/.test(held);
    if (streamed) {
      parser.feed(held);
      held = "";
    }
    sink.progress(ended);
  }
  if (streamed) parser.feed("\n\n");
  else if (held.trimStart().startsWith("{")) deliver(held);
  else if (streamed === false) throw new NotAReply(`it is neither JSON nor an event stream: ${held.trim()}`);
}
