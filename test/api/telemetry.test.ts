import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { calls } from "../support/api.ts";
import { Raw, startEchoTools } from "../support/echo-tools.ts";
import { useWaymark } from "../support/waymark.ts";

const collector = await startEchoTools();
afterAll(() => collector.close());
const { api, model, tools } = await useWaymark({
  vars: {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/`,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Basic%20YQ+b==, x-team=ops",
    WAYMARK_LOG_LEVEL: "info",
  },
});
const definition = { tools: [tools.read("look"), tools.write("mail")], planning: { checkpoint: "on_surprise" } };
const steps = [
  { id: "a", tool: "look", args: { note: "private words" }, on_error: "continue" },
  { id: "b", tool: "mail" },
];
const attributesOf = (span) =>
  Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

test("a run is one trace under the GenAI conventions, which outlasts a collector's outage and holds no content", async () => {
  const printed = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const spans = [];
  collector.on("v1/traces", ({ resourceSpans }) => {
    if (collector.calls.length === 1) return new Raw(503);
    spans.push(...resourceSpans[0].scopeSpans[0].spans);
    return {};
  });
  tools.on("look", () => new Raw(404));
  model.script(calls("submit_plan", { steps, answer: "Done." }));
  const run = await api.decide(await api.run(definition, { mode: "always", task: "private words" }), "approve");
  await expect.poll(() => spans.at(-1)?.name).toBe(`invoke_agent ${run.agent}`);

  const root = spans.at(-1);
  const parentOf = (span) => spans.find(({ spanId }) => spanId === span.parentSpanId)?.name;
  expect(spans.map((span) => [span.name, parentOf(span), span.status?.code]).sort()).toEqual([
    ["chat scripted", root.name, undefined],
    ["execute_tool look", expect.stringMatching(/^(step a|invoke_agent)/), 2],
    ["execute_tool mail", "step b", undefined],
    [root.name, undefined, undefined],
    ["step a", root.name, 2],
    ["step b", root.name, undefined],
    ["wait plan", root.name, undefined],
  ]);
  expect(attributesOf(spans.find(({ name }) => name === "chat scripted"))).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "scripted",
    "gen_ai.usage.input_tokens": "10",
    "gen_ai.usage.output_tokens": "5",
    "waymark.run_id": run.id,
  });
  expect(root.endTimeUnixNano).toBe(`${BigInt(Date.parse(run.updated_at)) * 1_000_000n}`);
  for (const { traceId, spanId } of spans)
    expect(`${traceId} ${spanId}`).toMatch(new RegExp(`^${root.traceId} [0-9a-f]{16}$`));
  expect(root.traceId).toMatch(/^[0-9a-f]{32}$/);
  expect(collector.calls[0].headers).toMatchObject({ authorization: "Basic YQ+b==", "x-team": "ops" });

  const lines = () => printed.mock.calls.map(([line]) => JSON.parse(line));
  await expect.poll(() => lines().at(-1)?.message).toBe("run.finished");
  const about = { level: "info", run_id: run.id, trace_id: root.traceId };
  expect(lines()).toMatchObject(
    ["route.decided", "tool.finished", "request.opened", "request.resolved", "run.finished"].map((message) => ({
      ...about,
      message,
    })),
  );
  expect(JSON.stringify([spans, lines()])).not.toContain("private words");
});
