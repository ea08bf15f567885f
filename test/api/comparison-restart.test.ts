import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "../../src/local/serve.ts";
import { apiClient, ROOT_KEY } from "../support/api.ts";
import { startEchoTools } from "../support/echo-tools.ts";

test("a comparison goes on after a restart with no request, and repeats no finished run", async () => {
  const tools = await startEchoTools();
  const stateDir = await mkdtemp(join(tmpdir(), "waymark-"));
  const vars = { WAYMARK_API_KEY: ROOT_KEY, WAYMARK_ALLOW_PRIVATE_HOSTS: "1" };
  let served = await serve({ port: 0, stateDir, vars, quiet: true });
  onTestFinished(async () => {
    await Promise.all([served.stop(), tools.close()]);
    await rm(stateDir, { recursive: true });
  });
  const api = apiClient((path, init) => fetch(served.url + path, init));
  tools.on("look", () => (tools.calls.length === 2 ? new Promise(() => {}) : {}));
  const runbooks = { r: { steps: [{ id: "a", tool: "look", args: { n: "${input}" } }] } };
  const agent = await api.agent({ tools: [tools.read("look")], runbooks, planning: { rules: [{ runbook: "r" }] } });
  const cases = [1, 2, 3].map((input) => ({ task: "Go", input }));
  const { id } = await api.ok("POST", "/v1/comparisons", { agent, cases, variants: [{}], repeats: 1, concurrency: 1 });
  await expect.poll(() => tools.calls.length).toBe(2);

  await served.stop();
  served = await serve({ port: 0, stateDir, vars, quiet: true });
  await expect.poll(() => tools.got("look").map(({ n }) => n)).toEqual([1, 2, 2, 3]);
  const ended = await api.ok("GET", `/v1/comparisons/${id}`, undefined, { prefer: "wait=30" });
  expect(ended).toMatchObject({ status: "finished", passed: true, progress: { done: 3 } });
});
