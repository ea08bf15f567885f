import { createParser } from "eventsource-parser";
import { parseJson } from "../agent/values/json.ts";
import { connectionFailed, unexpectedResponse, WaymarkError } from "./errors.ts";
import { route, type Transport } from "./transport.ts";
import type { CallOptions, RunEvent } from "./types.ts";

export interface EventOptions extends CallOptions {
  /** The last `seq` already seen. */
  after?: number;
  /** The answer as the model writes it. Text sent while disconnected is missed; `run.finished` has the whole. */
  onAnswerText?: (text: string, turn: number) => void;
  /** Called with true on connecting, and with false on losing the connection. */
  onConnection?: (connected: boolean) => void;
  /** How many connections in a row may fail. No limit by default. */
  retries?: number;
  /** A connection that is silent for this long is replaced. The server sends a heartbeat every 15 seconds. */
  silenceMs?: number;
}

type Frame = RunEvent | { type: "answer.delta"; data: { turn: number; text: string } };

/** Every event once and in order, up to `run.finished`, over as many connections as that takes. */
export async function* followEvents(transport: Transport, id: string, options: EventOptions): AsyncGenerator<RunEvent> {
  const { signal, retries = Infinity, silenceMs = 45_000 } = options;
  const path = route`/v1/runs/${id}/events`;
  let seen = options.after ?? 0;
  for (let failures = 1; ; failures++) {
    const connection = new AbortController();
    const hangUp = (): void => connection.abort();
    const unlessSilent = async <T>(pending: Promise<T>): Promise<T> => {
      const timer = setTimeout(hangUp, silenceMs);
      try {
        return await pending;
      } catch (cause) {
        throw cause instanceof WaymarkError ? cause : connectionFailed(transport.url, cause);
      } finally {
        clearTimeout(timer);
      }
    };
    signal?.throwIfAborted();
    signal?.addEventListener("abort", hangUp);
    try {
      const request = { query: { after: seen }, headers: { accept: "text/event-stream" }, signal: connection.signal };
      const response = await unlessSilent(transport.open("GET", path, request));
      if (response.status === 204) return;
      if (!response.body || !response.headers.get("content-type")?.includes("text/event-stream")) {
        throw unexpectedResponse(response.status, await unlessSilent(response.text()));
      }
      options.onConnection?.(true);
      failures = 1;
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for await (const frame of framesOf(() => unlessSilent(reader.read()))) {
        signal?.throwIfAborted();
        if (frame.type === "answer.delta") options.onAnswerText?.(frame.data.text, frame.data.turn);
        else if (frame.seq > seen + 1) break;
        else if (frame.seq > seen) {
          seen = frame.seq;
          yield frame;
          if (frame.type === "run.finished") return;
        }
      }
      throw connectionFailed(transport.url, new Error("The stream ended before the run did."));
    } catch (error) {
      hangUp();
      if (!signal?.aborted) options.onConnection?.(false);
      await transport.backOff(error, failures, signal, retries);
    } finally {
      signal?.removeEventListener("abort", hangUp);
      hangUp();
    }
  }
}

/** A frame that is cut short is never given. */
async function* framesOf(read: () => Promise<{ value?: string }>): AsyncGenerator<Frame> {
  const whole: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => whole.push(data) });
  for (let chunk = await read(); chunk.value !== undefined; chunk = await read()) {
    parser.feed(chunk.value);
    for (const data of whole.splice(0)) yield parseJson(data) as unknown as Frame;
  }
}
