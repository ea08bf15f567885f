import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { callTool, serveReplies } from "../../../test/support/tool-server.ts";
import { importOpenApi } from "./import.ts";

const env = { SECRET_KEY: "s3cret-value" };

function imported(url, post, more = {}) {
  const result = importOpenApi({ openapi: "3.1.0", servers: [{ url }], paths: { "/a": { post } }, ...more });
  expect(result.faults).toBeUndefined();
  return result.value[0];
}
const secured = (scheme, scopes = []) => ({
  security: [{}, { shopAuth: scopes }],
  components: { securitySchemes: { shopAuth: scheme } },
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

test("a 3.1 schema keeps its meaning, with every reference written out", async () => {
  const { origin, received } = await serveReplies([200]);
  const code = { $ref: "#/components/schemas/Order/$defs/Code" };
  const Order = {
    $defs: { Code: { type: "string", maxLength: 2 }, Unused: code },
    properties: {
      note: { type: ["string", "null"] },
      amount: { type: "number", exclusiveMinimum: 0 },
      country: { ...code, description: "Where to." },
      labels: { patternProperties: { "^x": code }, propertyNames: code },
      codes: { contains: code, if: { minItems: 2 }, else: { items: code } },
      anything: true,
    },
  };
  const content = { "application/json": { schema: { $ref: "#/components/schemas/Order" } } };
  const parameters = [{ in: "query", name: "tags", explode: false, schema: { type: ["array", "null"] } }];
  const tool = imported(origin, { parameters, requestBody: { content } }, { components: { schemas: { Order } } });
  expect(JSON.stringify(tool)).not.toContain("$ref");
  const accepts = (args) => new Validator(tool.parameters, "2020-12").validate(args).valid;
  const body = { note: null, amount: 1, country: "NZ", labels: { x1: "a" }, codes: ["a"], anything: [] };
  expect(accepts({ ...body, tags: "a,b" })).toBe(true);
  const wrong = [{ amount: 0 }, { country: "NZL" }, { labels: { x1: "abc" } }, { codes: ["a".repeat(3)] }];
  expect(wrong.filter(accepts)).toEqual([]);
  await callTool(tool, { ...body, tags: "a,b" });
  expect(received).toMatchObject([{ line: "POST /a?tags=a%2Cb", body: JSON.stringify(body) }]);
});

test.each([
  [["application/json-patch+json", "application/json"], "application/json"],
  [["application/xml", "application/vnd.api+json"], "application/vnd.api+json"],
  [["*/*"], "application/json"],
])("of the body types %j, %s is sent", (types, chosen) => {
  const content = Object.fromEntries(types.map((type) => [type, {}]));
  const tool = imported("https://shop.example", { requestBody: { required: true, content } });
  expect(tool.http.headers["content-type"]).toBe(chosen);
});

test("basic security reads a user name and a password", async () => {
  const { origin, received } = await serveReplies([200]);
  const tool = imported(origin, {}, secured({ type: "http", scheme: "Basic" }));
  await callTool(tool, {}, { SECRET_SHOP_AUTH_USERNAME: "ann", SECRET_SHOP_AUTH_PASSWORD: "pass:word" });
  expect(received[0].headers.authorization).toBe(`Basic ${btoa("ann:pass:word")}`);
});

test("OAuth2 security gets a token for the operation's scopes, from a relative token URL", async () => {
  const { origin, received } = await serveReplies([200, { access_token: "token-one" }], [200]);
  const scheme = { type: "oauth2", flows: { clientCredentials: { tokenUrl: "/token" } } };
  const tool = imported(`${origin}/v1`, {}, secured(scheme, ["read", "write"]));
  await callTool(tool, {}, { SECRET_SHOP_AUTH_CLIENT_ID: "id", SECRET_SHOP_AUTH_CLIENT_SECRET: "word" });
  expect(received).toMatchObject([
    {
      line: "POST /token",
      body: "grant_type=client_credentials&scope=read%20write",
      headers: { authorization: `Basic ${btoa("id:word")}` },
    },
    { line: "POST /v1/a", headers: { authorization: "Bearer token-one" } },
  ]);
});

test.each([
  { type: "oauth2", flows: { clientCredentials: { tokenUrl: "/token?a=${secrets.OTHER}" } } },
  { type: "apiKey", in: "cookie", name: "${secrets.OTHER}" },
])("the text of an $type scheme cannot name another secret", (scheme) => {
  const tool = imported("https://shop.example", {}, secured(scheme, ["${secrets.OTHER}"]));
  expect(JSON.stringify(tool)).not.toContain("${secrets.OTHER}");
});
