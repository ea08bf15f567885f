// HTTP tools on loopback that record every call. Unless told otherwise, a tool answers with its own arguments.
import type { IncomingHttpHeaders } from "node:http";
import { listenOnLoopback } from "./loopback.ts";

export interface ToolCall {
  tool: string;
  args: Record<string, unknown>;
  text: string;
  headers: IncomingHttpHeaders;
}

/** A reply other than 200 with JSON. A handler that throws drops the connection. */
export class Raw {
  status: number;
  text: string;
  headers: Record<string, string>;

  constructor(status: number, text = "{}", headers: Record<string, string> = {}) {
    this.status = status;
    this.text = text;
    this.headers = headers;
  }
}

type Handler = (args: ToolCall["args"], call: ToolCall) => unknown;

export async function startEchoTools() {
  const calls: ToolCall[] = [];
  const handlers = new Map<string, Handler>();
  const { origin, close } = await listenOnLoopback(async (request, text, response) => {
    const tool = new URL(request.url ?? "", origin).pathname.slice(1);
    const call = { tool, args: JSON.parse(text || "{}"), text, headers: request.headers };
    calls.push(call);
    const result = await (handlers.get(tool) ?? ((args) => args))(call.args, call);
    const reply = result instanceof Raw ? result : new Raw(200, JSON.stringify(result ?? {}));
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers }).end(reply.text);
  });
  const define =
    (effect: string) =>
    (name: string, more = {}) => ({ name, effect, http: { method: "POST", url: `${origin}/${name}` }, ...more });
  return {
    url: origin,
    calls,
    /** Tool definitions for an agent. */
    read: define("read"),
    write: define("write"),
    on: (tool: string, handler: Handler) => void handlers.set(tool, handler),
    /** The arguments of each call that a tool got. */
    got: (tool: string) => calls.filter((call) => call.tool === tool).map((call) => call.args),
    order: () => calls.map((call) => call.tool),
    reset() {
      calls.length = 0;
      handlers.clear();
    },
    close,
  };
}

export type EchoTools = Awaited<ReturnType<typeof startEchoTools>>;
