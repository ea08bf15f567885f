import { afterEach, describe, expect, test, vi } from "vitest";
import { startModelServer } from "../../test/support/model-server.ts";
import { delta, hello, json, outcomeOf, request, sse, startProvider, stream } from "../../test/support/wire.ts";
import { defaultEndpoint } from "./endpoint.ts";
import { createModel, hasDefaultProvider } from "./model.ts";

afterEach(() => vi.unstubAllEnvs());
const failed = (code, said = "") => ({ ok: false, code, message: expect.stringContaining(said) });

describe("failures", () => {
  test.each([
    [429, { code: "rate_limit_exceeded" }, "model_rate_limited"],
    [429, { code: "slow_down" }, "model_rate_limited"],
    [429, { type: "insufficient_quota" }, "model_quota_exhausted"],
    [429, { code: "credit_balance_exhausted" }, "model_quota_exhausted"],
    [429, { code: "project_spend_limit_exceeded" }, "model_quota_exhausted"],
    [429, { code: "organization_usage_limit_exceeded" }, "model_quota_exhausted"],
    [402, { code: 402 }, "model_quota_exhausted"],
    [401, { code: "invalid_api_key" }, "model_unauthorized"],
    [400, { code: "context_length_exceeded" }, "context_overflow"],
    [400, { type: "exceed_context_size_error" }, "context_overflow"],
    [400, { message: "This model's maximum context length is 4096 tokens." }, "context_overflow"],
    [400, { message: "prompt is too long: 210000 tokens" }, "context_overflow"],
    [400, { message: "The input token count (9) exceeds the maximum" }, "context_overflow"],
    [400, { code: "content_filter" }, "model_refused"],
    [400, { message: "Failed to parse grammar" }, "model_bad_request"],
    [500, { message: "tools param requires --jinja flag" }, "model_bad_request"],
    [500, { message: "Failed to parse tool call arguments" }, "model_unavailable"],
    [503, "overloaded", "model_unavailable"],
  ])("%i %j is %s, after one request", async (status, error, code) => {
    const provider = await startProvider(json(status, { error }));
    expect(await provider.ask()).toMatchObject(failed(code, `${status}`));
    expect(provider.received).toHaveLength(1);
  });

  test("a model that takes tools only through Responses says how to switch", async () => {
    const error = { param: "reasoning_effort", message: "Function tools are not supported" };
    expect(await outcomeOf(json(400, { error }))).toEqual(failed("model_bad_request", "WAYMARK_MODEL_API"));
  });

  test.each([
    [{ "retry-after": "2" }, 2000],
    [{ "retry-after": "2", "retry-after-ms": "150" }, 150],
    [{ "retry-after": "Wed, 01 Jan 2020 00:00:00 GMT" }, 0],
    [{ "retry-after": "soon" }, undefined],
  ])("%j asks for a wait of %s ms", async (headers, wait) => {
    expect((await outcomeOf(json(429, {}, headers))).retryAfterMs).toBe(wait);
  });

  test.each([
    ["an error in a 200's body", json(200, { error: { code: 402, message: "Add funds" } }), "model_quota_exhausted"],
    ["an error in the stream", stream(delta({ content: "x" }), { error: { code: 429 } }), "model_rate_limited"],
    [
      "an error in a choice",
      stream({ choices: [{ error: { code: 502 }, finish_reason: "error" }] }),
      "model_unavailable",
    ],
    ["an error event", (r) => r.end('event: error\ndata: {"code":"invalid_api_key"}\n\n'), "model_unauthorized"],
    ["an end with no finish reason", stream(delta({ content: "x" }), "[DONE]"), "model_unavailable"],
    ["a malformed event", stream('{"choices', delta({}, "stop")), "model_unavailable"],
    ["a dropped connection", (r) => r.write(sse(delta({ content: "x" })), () => r.destroy()), "model_unavailable"],
    ["a gateway's error page", (r) => r.writeHead(502).end("<html>"), "model_unavailable"],
    ["a web page", (r) => r.end("<html>"), "model_bad_request"],
  ])("%s is a failure", async (_, write, code) => {
    expect(await outcomeOf(write)).toMatchObject(failed(code));
  });

  test.each([
    ["before its headers", () => {}],
    ["in mid-stream", (response) => response.write(sse(delta({ content: "x" })))],
    ["in an error's body", (response) => response.writeHead(500).write("{")],
  ])("a provider that stalls %s is given up on", async (_, write) => {
    expect(await outcomeOf(write, { stallMs: 100 })).toEqual(failed("model_unavailable", "nothing for 100 ms"));
  });

  test("cancelling hangs up, and gives no partial reply", async () => {
    const controller = new AbortController();
    const closed = Promise.withResolvers();
    const write = (response) => response.on("close", closed.resolve).write(sse(delta({ content: "x" })));
    const outcome = await outcomeOf(write, {
      signal: controller.signal,
      listener: { onText: () => controller.abort() },
    });
    expect(outcome).toEqual(failed("model_unavailable", "cancelled"));
    await closed.promise;
  });
});

describe("providers", () => {
  test("with no URL and no key, the answer names the variables to set", async () => {
    const provider = await startProvider(hello);
    expect(hasDefaultProvider({ OPENAI_API_KEY: " ", WAYMARK_MODEL: "small" })).toBe(false);
    expect(await provider.ask({}, { env: { OPENAI_BASE_URL: "" } })).toEqual(
      failed("model_not_configured", "OPENAI_API_KEY"),
    );
  });

  test("a key alone means OpenAI's Responses API, where a call can be forced", () => {
    expect(defaultEndpoint({ OPENAI_API_KEY: "k" })).toMatchObject({
      origin: "https://api.openai.com",
      api: "responses",
      forceCalls: true,
    });
  });

  test("a local server needs no key, and a pasted endpoint URL and key are tidied", async () => {
    const provider = await startProvider(hello);
    await provider.ask();
    await provider.ask(
      {},
      { env: { OPENAI_BASE_URL: ` ${provider.url}/chat/completions/?v=1\n`, OPENAI_API_KEY: "key\n" } },
    );
    expect(provider.received.map(({ path, headers }) => [path, headers.authorization])).toEqual([
      ["/v1/chat/completions", undefined],
      ["/v1/chat/completions?v=1", "Bearer key"],
    ]);
  });

  test("a named provider gets its own credentials and never the default ones", async () => {
    for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID"]) vi.stubEnv(`OPENAI_${name}`, "default-key");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-key: default-key");
    const { url, ask, received } = await startProvider(hello);
    const env = { OPENAI_API_KEY: "default-key", SECRET_OWN: "own-key" };
    await ask({ provider: { base_url: url } }, { env });
    await ask(
      { provider: { base_url: url, api_key: "${secrets.OWN}", headers: { "X-Own": "${secrets.OWN}" } } },
      { env },
    );
    expect(JSON.stringify(received)).not.toContain("default-key");
    expect(received[1].headers).toMatchObject({ authorization: "Bearer own-key", "x-own": "own-key" });
  });

  test.each([
    [{ api_key: "${secrets.NONE}" }, {}, failed("model_not_configured", "SECRET_NONE")],
    [{ api_key: "a\nb" }, {}, failed("model_bad_request", "authorization")],
    [{ base_url: "/v1" }, {}, failed("model_bad_request", "whole URL")],
    [{}, { WAYMARK_ALLOW_PRIVATE_HOSTS: "" }, failed("model_bad_request", "WAYMARK_ALLOW_PRIVATE_HOSTS")],
  ])("nothing is sent with the settings %j %j", async (settings, env, outcome) => {
    const { url, ask, received } = await startProvider(hello);
    expect(await ask({ provider: { base_url: url, ...settings } }, { env })).toEqual(outcome);
    expect(received).toEqual([]);
  });

  test("a redirect is not followed", async () => {
    const target = await startProvider(hello);
    const outcome = await outcomeOf(json(307, {}, { location: `${target.url}/chat/completions` }));
    expect([outcome, target.received]).toEqual([failed("model_bad_request", "Redirects"), []]);
  });

  test("keys and secrets that an error quotes are removed", async () => {
    const env = { OPENAI_API_KEY: "sk-default", SECRET_OTHER: "hunter22" };
    const { message } = await outcomeOf(json(401, { error: { message: "Bad sk-default, hunter22" } }), { env });
    expect(message).toContain("Bad [redacted], [redacted]");
  });
});

test("the scripted server plays its replies, and reports extra calls and unused replies", async ({
  onTestFinished,
}) => {
  const server = await startModelServer();
  onTestFinished(server.close);
  const ask = () => createModel({ OPENAI_BASE_URL: server.url })(request, new AbortController().signal);
  server.script(({ functions }) => ({ text: "One moment", calls: [{ name: functions[0], args: { n: 1 } }] }));
  expect(server.verify).toThrow("unused");
  expect((await ask()).message).toMatchObject({
    content: "One moment",
    calls: [{ name: "get", arguments: '{"n":1}' }],
  });
  server.verify();
  await ask();
  expect(server.verify).toThrow("call 2 has no reply");
});
