import { expect, test } from "vitest";
import { callTool, serveReplies } from "../../test/support/tool-server.ts";
import { agentSchema } from "../agent/config/agent.ts";
import { checkConnections } from "../agent/config/check-connections.ts";
import { LIMITS } from "../agent/limits.ts";
import { importOpenApi } from "./openapi/import.ts";

const env = { SECRET_KEY: "s3cret-value" };

test("templates fill once, leave out absent arguments and scrub an echoed secret", async () => {
  const { origin, received } = await serveReplies([200, '\ufeff{"id":12345678901234567890,"echo":"s3cret-value"}']);
  const body = { note: "${args.note}", n: "{n}", gone: "${args.gone}", q: "user=${args.id | quote}" };
  const http = { method: "put", url: `${origin}/u/{id}`, query: { key: "${secrets.KEY}" }, body };
  const outcome = await callTool({ http }, { id: 'a/"b', note: "${secrets.KEY}", n: 2 }, env);
  expect(received[0]).toMatchObject({
    line: 'PUT /u/a%2F"b?key=s3cret-value',
    headers: { "idempotency-key": "key-1" },
  });
  expect(JSON.parse(received[0].body)).toEqual({ note: "${secrets.KEY}", n: 2, q: 'user="a/\\"b"' });
  expect(JSON.stringify(outcome.output)).toBe('{"id":12345678901234567890,"echo":"[redacted]"}');
});

test.each([
  ["invalid_arguments", "/{id}", { id: ".." }, {}],
  ["invalid_arguments", "/{id}", {}, {}],
  ["tool_misconfigured", "{id}", { id: "/a" }, {}],
  ["secret_missing", "/${secrets.NONE}", {}, {}],
  ["host_refused", "/", {}, { WAYMARK_ALLOW_PRIVATE_HOSTS: "" }],
])("%s sends nothing", async (code, path, args, settings) => {
  const { origin, received } = await serveReplies();
  const outcome = await callTool({ http: { url: origin + path } }, args, settings);
  expect(outcome).toMatchObject({ code, uncertain: false, transient: false });
  expect(received).toEqual([]);
});

test.each([
  ["429", [429, "", { "retry-after": "2" }], { transient: true, uncertain: false, retryAfterMs: 2000 }],
  ["503", [503], { transient: true, uncertain: true }],
  ["400", [400, { e: { ssn: "1" } }], { uncertain: false, message: expect.stringContaining('"ssn":"[redacted]"') }],
  ["a redirect", [303, "", { location: "/next" }], { code: "tool_redirected", uncertain: true }],
  ["a lost connection", (response) => response.destroy(), { transient: true, uncertain: true }],
  ["no content", [204], { ok: true, output: null }],
  ["Latin-1", [200, Buffer.from("é", "latin1"), { "content-type": "text/plain; charset=latin1" }], { output: "é" }],
  ["too much", [200, "x".repeat(LIMITS.outputBytes + 1)], { ok: true, output: { omitted: expect.any(String) } }],
])("a write answered with %s is sent once and classified", async (_name, reply, expected) => {
  const { origin, received } = await serveReplies(reply);
  expect(await callTool({ redact: ["user.ssn"], http: { url: origin } })).toMatchObject(expected);
  expect(received).toHaveLength(1);
});

test("a silent service times out as uncertain", async () => {
  const { origin } = await serveReplies(() => {});
  expect(await callTool({ timeout_ms: 30, http: { url: origin } })).toMatchObject({
    code: "tool_timeout",
    uncertain: true,
  });
});

test("pagination stays on its origin and says that the list was cut", async () => {
  const other = await serveReplies();
  const { origin } = await serveReplies(
    [200, [1], { link: '</2>; rel="next"' }],
    [200, [2], { link: `<${other.origin}>; rel=next` }],
  );
  const { output } = await callTool({ effect: "read", http: { url: origin, paginate: {} } });
  expect(output).toMatchObject({ items: [1, 2], pages: 2, truncated: true });
  expect(other.received).toEqual([]);
});

test("an OAuth2 token is reused, renewed after a 401 and never shown", async () => {
  const issuer = await serveReplies([200, { access_token: "token-one" }], [200, { access_token: "token-two" }]);
  const { origin, received } = await serveReplies([200], [401], [200, "got token-two"]);
  const auth = { type: "oauth2", token_url: issuer.origin, client_id: "id", client_secret: "${secrets.KEY}" };
  await callTool({ http: { url: origin, auth } }, {}, env);
  expect(await callTool({ http: { url: origin, auth } }, {}, env)).toEqual({ ok: true, output: "got [redacted]" });
  expect(received.map(({ headers }) => headers.authorization.slice(13))).toEqual(["one", "one", "two"]);
});

test("saving names each faulty connection field", () => {
  const http = { url: "https://{host}.example/", headers: { "a b": "${input.x}" } };
  const faults = checkConnections(agentSchema.parse({ tools: [{ name: "a", redact: ["a..b"], http }] }));
  expect(faults.map(({ field }) => field.slice(9))).toEqual([
    "redact[0]",
    "http.url",
    "http.headers.a b",
    "http.headers.a b",
  ]);
});

test("an operation imported with a cyclic schema calls its service", async () => {
  const { origin, received } = await serveReplies([200]);
  const schema = { $ref: "#/components/schemas/Node" };
  const parameters = [
    { in: "path", name: "id" },
    { in: "query", name: "page[size]" },
  ];
  const document = {
    openapi: "3.0.3",
    servers: [{ url: origin }],
    security: [{ key: [] }],
    paths: {
      "/n/{id}": {
        parameters,
        put: { operationId: "finish", requestBody: { content: { "application/json": { schema } } } },
      },
    },
    components: {
      securitySchemes: { key: { type: "apiKey", in: "header", name: "X-Key" } },
      schemas: {
        Node: { properties: { id: { readOnly: true }, label: { type: "string", nullable: true }, next: schema } },
      },
    },
  };
  const [tool] = importOpenApi(document, { operations: ["put /n/{id}"] }).value;
  expect(tool).toMatchObject({
    name: "api_finish",
    parameters: { properties: { label: { type: ["string", "null"] } } },
  });
  await callTool(tool, { id: 7, page_size: 2, label: "x" }, env);
  expect(received[0]).toMatchObject({
    line: "PUT /n/7?page[size]=2",
    body: '{"label":"x"}',
    headers: { "x-key": "s3cret-value" },
  });
  expect(importOpenApi(document, { operations: ["finsh"] }).faults[0].fix).toContain("finish");
});
