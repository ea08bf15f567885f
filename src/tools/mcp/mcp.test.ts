import { Readable } from "node:stream";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { createServer } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../../../test/support/loopback.ts";
import { callTool, serveReplies } from "../../../test/support/tool-server.ts";
import { agentSchema } from "../../agent/config/agent.ts";
import { pinMcpTools } from "./pin.ts";

const env = { WAYMARK_ALLOW_PRIVATE_HOSTS: "true" };

async function serve(handle, onClose = (_headers) => {}) {
  const { origin, close } = await listenOnLoopback(async ({ method, headers }, body, response) => {
    response.on("close", () => onClose(headers));
    const reply = await handle(new Request(origin, { method, headers, body: body || undefined }));
    Readable.from(reply.body ?? []).pipe(response.writeHead(reply.status, Object.fromEntries(reply.headers)));
  });
  onTestFinished(close);
  return origin;
}

const pin = (server) => pinMcpTools(agentSchema.parse({ mcp: [{ name: "s", ...server }] }), env);

test("the reference server's tools are pinned, pinned again alike, and called in a session", async () => {
  // The package's own launcher listens on every interface, so its server is mounted on loopback here.
  const sessions = new Map();
  const url = await serve(async (request) => {
    const known = sessions.get(request.headers.get("mcp-session-id"));
    if (known) return known.handleRequest(request);
    const id = crypto.randomUUID();
    sessions.set(id, new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id }));
    await createServer().server.connect(sessions.get(id));
    return sessions.get(id).handleRequest(request);
  });
  const pinned = await pin({ url, tools: ["echo", "get-sum"], reads: ["echo"] });
  expect(pinned).toMatchObject({ value: { tools: [{ name: "echo", effect: "read" }, { effect: "write" }] } });
  const { tools, mcp } = pinned.value;
  expect(await pinMcpTools(pinned.value, env)).toEqual(pinned);
  expect(await callTool(tools[0], { message: "é" }, {}, mcp)).toEqual({ ok: true, output: "Echo: é" });
  expect(await callTool(tools[1], { a: "x" }, {}, mcp)).toMatchObject({ code: "tool_rejected", uncertain: false });
});

test("a 2026 server's tools get usable names and keep long ids", async () => {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "new", version: "1" });
    for (const name of ["finish", "a.b", "a_b"]) {
      server.registerTool(name, { annotations: { readOnlyHint: true } }, () => ({
        content: [{ type: "text", text: "[12345678901234567890]" }],
      }));
    }
    return server;
  });
  const methods = new Set();
  const url = await serve((request) => methods.add(request.headers.get("mcp-method")) && handler.fetch(request));
  const { tools, mcp } = (await pin({ url, trust_hints: true })).value;
  expect(tools.map(({ name, effect }) => `${name} ${effect}`)).toEqual(["a_b read", "s_a_b read", "s_finish read"]);
  expect(JSON.stringify((await callTool(tools[2], {}, {}, mcp)).output)).toBe("[12345678901234567890]");
  expect([...methods]).toEqual(["server/discover", "tools/list", "tools/call"]);
});

test("a server that fails before the call leaves no doubt about the write", async () => {
  const { origin } = await serveReplies([503], [503]);
  const outcome = await callTool({ mcp: { server: "s", tool: "t" } }, {}, {}, [{ name: "s", url: origin }]);
  expect(outcome).toMatchObject({ code: "tool_unavailable", transient: true, uncertain: false });
});

test("stopping a call hangs up on the server, and leaves the write uncertain", async () => {
  const stop = new AbortController();
  const hungUp = Promise.withResolvers();
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "new", version: "1" });
    server.registerTool("slow", {}, async () => {
      stop.abort();
      await hungUp.promise;
      return { content: [] };
    });
    return server;
  });
  const url = await serve(
    (request) => handler.fetch(request),
    (headers) => headers["mcp-method"] === "tools/call" && hungUp.resolve(),
  );
  const { tools, mcp } = (await pin({ url })).value;
  expect(await callTool(tools[0], {}, {}, mcp, stop.signal)).toMatchObject({ code: "tool_cancelled", uncertain: true });
  await hungUp.promise;
});
