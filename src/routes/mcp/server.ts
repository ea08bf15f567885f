// A stateless MCP server over Streamable HTTP. The official server package would not fit in the Worker's size limit.
import * as z from "zod";
import { suggest } from "../../agent/values/faults.ts";
import type { Env } from "../../env.ts";
import { Problem } from "../../problems.ts";
import type { Caller } from "../http/auth.ts";
import { readJson } from "../http/body.ts";
import { type Endpoint, endpoint } from "../http/endpoint.ts";
import { json } from "../http/responses.ts";
import { mcpTools } from "./tools.ts";

/** From this revision on there is no handshake, and each request names its revision in `_meta`. */
const MODERN = "2026-07-28";
const LEGACY = ["2025-11-25", "2025-06-18", "2025-03-26"];
const META = "io.modelcontextprotocol/";
const CODES = { parse: -32700, request: -32600, method: -32601, params: -32602, header: -32020, revision: -32022 };

const serverInfo = { name: "waymark", version: "1" };
const offer = { capabilities: { tools: {} }, instructions: "Runs agents under enforced plans. Only people approve." };

const messageSchema = z
  .looseObject({
    jsonrpc: z.literal("2.0"),
    id: z.union([z.string(), z.number()]).optional(),
    method: z.string(),
    params: z.looseObject({ _meta: z.looseObject({}).optional() }).default({}),
  })
  .meta({ id: "McpMessage" });
type Message = z.infer<typeof messageSchema>;

function refusal(id: Message["id"], status: number, code: number, message: string, data?: object): Response {
  return json({ jsonrpc: "2.0", id: id ?? null, error: { code, message, data } }, status);
}

/** Proxies route by these headers, so they have to agree with the body. */
function mismatchedHeader(headers: Headers, { method, params }: Message): string | undefined {
  const expected = {
    "MCP-Protocol-Version": params._meta?.[`${META}protocolVersion`],
    "Mcp-Method": method,
    ...(method === "tools/call" && { "Mcp-Name": params.name }),
  };
  return Object.entries(expected).find(([name, value]) => headers.get(name) !== value)?.[0];
}

function listTools(caller: Caller): object[] {
  return mcpTools
    .filter(({ scope }) => caller.scopes.includes(scope))
    .map(({ name, description, scope, input }) => ({
      name,
      description,
      inputSchema: z.toJSONSchema(input, { io: "input", unrepresentable: "any" }),
      annotations: { readOnlyHint: scope === "read" },
    }));
}

async function answer(env: Env, caller: Caller, headers: Headers, message: Message): Promise<Response> {
  const { id, method, params } = message;
  if (id === undefined) return new Response(null, { status: 202 });
  const requested = params._meta?.[`${META}protocolVersion`] ?? headers.get("mcp-protocol-version");
  const modern = requested === MODERN;
  if (!modern && requested !== null && method !== "initialize" && !LEGACY.includes(requested as string)) {
    const data = { supported: [MODERN, ...LEGACY], requested };
    return refusal(id, 400, CODES.revision, "This protocol revision is not supported.", data);
  }
  const header = modern && method !== "initialize" && mismatchedHeader(headers, message);
  if (header) return refusal(id, 400, CODES.header, `The ${header} header does not match the body.`);

  const envelope = modern && { resultType: "complete", _meta: { [`${META}serverInfo`]: serverInfo } };
  const caching = modern && { ttlMs: 60_000, cacheScope: "private" };
  const reply = (result: object): Response => json({ jsonrpc: "2.0", id, result: { ...result, ...envelope } });

  if (method === "initialize") {
    const protocolVersion = LEGACY.find((each) => each === params.protocolVersion) ?? LEGACY[0];
    return reply({ protocolVersion, serverInfo, ...offer });
  }
  if (method === "server/discover" && modern) return reply({ supportedVersions: [MODERN], ...offer, ...caching });
  if (method === "ping" && !modern) return reply({});
  if (method === "tools/list") return reply({ tools: listTools(caller), ...caching });
  if (method !== "tools/call") return refusal(id, modern ? 404 : 200, CODES.method, "There is no such method.");

  const tool = mcpTools.find(({ name }) => name === params.name);
  if (!tool) {
    const names = mcpTools.map(({ name }) => name);
    const fix = suggest(typeof params.name === "string" ? params.name : "", names);
    return refusal(id, 200, CODES.params, `There is no such tool. ${fix}`);
  }
  try {
    return reply({ content: [{ type: "text", text: await tool.call(env, caller, params.arguments ?? {}) }] });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return reply({ content: [{ type: "text", text: JSON.stringify(error.problem) }], isError: true });
  }
}

export const mcpEndpoint: Endpoint = endpoint(
  {
    method: "post",
    path: "/mcp",
    summary: "Start runs and read them as an MCP client, over Streamable HTTP. It cannot approve.",
    scopes: ["read", "run"],
    readsBody: messageSchema,
    responses: {
      200: { description: "A JSON-RPC response", schema: z.looseObject({}) },
      202: { description: "The message was a notification" },
      400: { description: "A JSON-RPC error", schema: z.looseObject({}) },
      404: { description: "A JSON-RPC error: no such method", schema: z.looseObject({}) },
    },
  },
  async ({ env, caller, request }) => {
    try {
      const message = messageSchema.safeParse(await readJson(request));
      if (message.success) return await answer(env, caller, request.headers, message.data);
      return refusal(undefined, 400, CODES.request, "Send one JSON-RPC 2.0 request or notification, not a batch.");
    } catch (error) {
      if (!(error instanceof Problem) || error.problem.code !== "malformed_body") throw error;
      return refusal(undefined, 400, CODES.parse, error.message);
    }
  },
);
