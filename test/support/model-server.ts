// A Chat Completions server that plays prepared replies and records what it was asked.
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { listenOnLoopback } from "./loopback.ts";

export interface WireMessage {
  role: string;
  content: string | null;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

export interface RecordedRequest {
  model: string;
  messages: WireMessage[];
  /** The names of the functions on offer. */
  functions: string[];
  /** The content of every message, joined, for asking what the model was shown. */
  text: string;
  body: Record<string, unknown>;
  headers: IncomingHttpHeaders;
  /** Settles once the reply has ended or the caller has hung up. */
  closed: Promise<void>;
}

export interface ScriptedCall {
  name: string;
  args?: unknown;
  /** Raw text in place of `args`, so it need not be JSON. */
  arguments?: string;
  id?: string;
}

export interface ScriptedMessage {
  text?: string;
  calls?: ScriptedCall[];
  /** Ten tokens in and five out by default. With `null`, the reply reports none. */
  usage?: { input?: number; output?: number; cached?: number; reasoning?: number } | null;
  /** The first call's arguments, sent as they are yielded, so a test can hold the stream open. */
  pieces?: AsyncIterable<string>;
  finishReason?: string;
  /** Fields of the message that only this provider knows. */
  extra?: Record<string, unknown>;
}

export interface ScriptedFailure {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

type Answer = string | ScriptedMessage | ScriptedFailure;
export type Responder = (request: RecordedRequest) => Answer | Promise<Answer>;
export type Reply = Answer | Responder;

export interface ModelServer {
  /** A base URL, ending in /v1. */
  url: string;
  requests: RecordedRequest[];
  /** Queues replies, which are used once each and in order. */
  script(...replies: Reply[]): void;
  /** Answers every call for which no reply is queued. */
  respond(responder: Responder): void;
  /** Throws if a call had no reply, a reply function threw, or a reply is unused. */
  verify(): void;
  reset(): void;
  close(): Promise<void>;
}

export async function startModelServer(): Promise<ModelServer> {
  const requests: RecordedRequest[] = [];
  let queue: Reply[] = [];
  let faults: string[] = [];
  let standing: Responder | undefined;
  let callCount = 0;

  const { origin, close } = await listenOnLoopback(async (incoming, body, response) => {
    try {
      if (incoming.url !== "/v1/chat/completions") throw new Error(`nothing is served at ${incoming.url}`);
      const request = record(JSON.parse(body), incoming.headers, response);
      requests.push(request);
      const reply = queue.shift() ?? standing;
      if (reply === undefined) {
        const last = request.messages.at(-1)?.content?.slice(0, 300);
        throw new Error(`call ${requests.length} has no reply. It offered [${request.functions}] after: ${last}`);
      }
      const answer = typeof reply === "function" ? await reply(request) : reply;
      if (typeof answer !== "string" && "status" in answer) return sendFailure(response, answer);
      await sendMessage(response, typeof answer === "string" ? { text: answer } : answer, () => `call_${++callCount}`);
    } catch (error) {
      const message = `Scripted model: ${error instanceof Error ? error.message : error}`;
      faults.push(message);
      // A 400 is not retried, so the run under test ends at once.
      if (response.headersSent) response.destroy();
      else sendFailure(response, { status: 400, body: { error: { message } } });
    }
  });

  return {
    url: `${origin}/v1`,
    requests,
    script: (...replies) => void queue.push(...replies),
    respond(responder) {
      standing = responder;
    },
    verify() {
      const unused = queue.length > 0 ? [`Scripted model: replies left unused: ${queue.length}`] : [];
      if (faults.length + unused.length > 0) throw new Error([...faults, ...unused].join("\n"));
    },
    reset() {
      requests.length = 0;
      queue = [];
      faults = [];
      standing = undefined;
      callCount = 0;
    },
    close,
  };
}

function record(
  body: { model: string; messages: WireMessage[]; tools?: { function: { name: string } }[] },
  headers: IncomingHttpHeaders,
  response: ServerResponse,
): RecordedRequest {
  return {
    model: body.model,
    messages: body.messages,
    functions: (body.tools ?? []).map((tool) => tool.function.name),
    text: body.messages.map((message) => message.content ?? "").join("\n"),
    body,
    headers,
    closed: new Promise((resolve) => response.once("close", resolve)),
  };
}

function sendFailure(response: ServerResponse, { status, body, headers }: ScriptedFailure): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body ?? { error: { message: `Status ${status}` } }));
}

async function sendMessage(response: ServerResponse, message: ScriptedMessage, nextId: () => string): Promise<void> {
  const send = (chunk: object): boolean => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  const sendDelta = (delta: object): boolean => send({ choices: [{ index: 0, delta }] });
  const { text, calls = [], usage = {}, pieces, finishReason, extra } = message;

  response.writeHead(200, { "content-type": "text/event-stream" });
  sendDelta({ role: "assistant", ...extra });
  for (const word of text?.match(/\S+\s*|\s+/g) ?? []) sendDelta({ content: word });
  for (const [index, call] of calls.entries()) {
    const opening = { index, id: call.id ?? nextId(), type: "function", function: { name: call.name, arguments: "" } };
    sendDelta({ tool_calls: [opening] });
    const fragments = index === 0 && pieces ? pieces : [call.arguments ?? JSON.stringify(call.args ?? {})];
    for await (const fragment of fragments) sendDelta({ tool_calls: [{ index, function: { arguments: fragment } }] });
  }
  send({
    choices: [{ index: 0, delta: {}, finish_reason: finishReason ?? (calls.length > 0 ? "tool_calls" : "stop") }],
  });
  if (usage) {
    send({
      choices: [],
      usage: {
        prompt_tokens: usage.input ?? 10,
        completion_tokens: usage.output ?? 5,
        prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
        completion_tokens_details: { reasoning_tokens: usage.reasoning ?? 0 },
      },
    });
  }
  response.end("data: [DONE]\n\n");
}
