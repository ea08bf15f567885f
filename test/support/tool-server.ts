import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { onTestFinished } from "vitest";
import { agentSchema } from "../../src/agent/config/agent.ts";
import type { ToolOutcome } from "../../src/agent/ports.ts";
import type { JsonObject } from "../../src/agent/values/json.ts";
import { createTool } from "../../src/tools/tool.ts";
import { listenOnLoopback } from "./loopback.ts";

export interface Received {
  line: string;
  headers: IncomingHttpHeaders;
  body: string;
}
type Scripted =
  [status: number, body?: unknown, headers?: Record<string, string>] | ((response: ServerResponse) => void);

/** Plays the replies in order on loopback until the test ends, and records what it was sent. */
export async function serveReplies(...replies: Scripted[]): Promise<{ origin: string; received: Received[] }> {
  const received: Received[] = [];
  const { origin, close } = await listenOnLoopback((request, body, response) => {
    received.push({ line: `${request.method} ${decodeURI(request.url ?? "")}`, headers: request.headers, body });
    const reply = replies.shift() ?? [500, "No reply is scripted."];
    if (typeof reply === "function") return reply(response);
    const [status, content, headers] = reply;
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    response.writeHead(status, headers).end(isRaw ? content : JSON.stringify(content));
  });
  onTestFinished(close);
  return { origin, received };
}

export function callTool(
  config: object,
  args: JsonObject = {},
  env: object = {},
  mcp: object[] = [],
  signal: AbortSignal = new AbortController().signal,
): Promise<ToolOutcome> {
  const agent = agentSchema.parse({ tools: [{ name: "tool", ...config }], mcp });
  const [tool] = agent.tools;
  if (!tool) throw new Error("The agent has no tool.");
  const call = createTool({ WAYMARK_ALLOW_PRIVATE_HOSTS: "true", ...env });
  return call({ runId: "run_1", agent, tool, args, idempotencyKey: "key-1" }, signal);
}
