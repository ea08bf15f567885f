// npm run stress:load -- [--seconds 300] [--rate 20] [--burst 1000]
// A run is five reactive steps, each an instant model call and a tool call of one second, so the ideal is 5 s.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { calls } from "../support/api.ts";
import { percentile, startRig } from "./rig.ts";

const option = (value) => ({ type: "string", default: value });
const { values } = parseArgs({ options: { seconds: option("300"), rate: option("20"), burst: option("1000") } });
const [seconds, rate, burst] = [values.seconds, values.rate, values.burst].map(Number);
const STEPS = 5;

const { api, model, tools, megabytes, restart, stop } = await startRig();
tools.on("work", (args) => sleep(1_000, args));
model.respond(({ messages }) => {
  model.requests.length = 0;
  const done = messages.filter(({ role }) => role === "tool").length;
  return done < STEPS ? calls("work", { step: done }) : "Done.";
});
const agent = await api.agent({ tools: [tools.read("work")], planning: { mode: "never" } });

/** Timed by the client, from sending the request to reading the finished run. */
async function oneRun() {
  const began = performance.now();
  const run = await api
    .ok("POST", "/v1/runs", { agent, task: "Work" }, { prefer: "wait=120" })
    .catch((error) => ({ error }));
  const ok = run.status === "succeeded" && run.usage.tool_calls === STEPS;
  return {
    ok,
    error: run.error ?? `It was still ${run.status} after 120 s.`,
    seconds: (performance.now() - began) / 1000,
  };
}

async function measure(title, startAll) {
  const memory = [];
  const sampler = setInterval(() => memory.push(megabytes()), 2_000);
  const results = await Promise.all(await startAll());
  clearInterval(sampler);
  const times = results.map((result) => result.seconds);
  const failed = results.filter(({ ok }) => !ok);
  const fifths = [1, 2, 3, 4, 5].map((n) => memory[Math.ceil((memory.length * n) / 5) - 1]);
  const [median, p99, slowest] = [0.5, 0.99, 1].map((share) => percentile(times, share).toFixed(2));
  console.log(
    `${title}: ${results.length} runs, ${failed.length} errors. Median ${median} s, 99th percentile ${p99} s, slowest ${slowest} s.`,
  );
  console.log(`  workerd's memory after each fifth: ${fifths.join(", ")} MB; peak ${Math.max(...memory)} MB.`);
  if (failed.length > 0) console.log("  The first error:", failed[0].error);
  process.exitCode ||= Number(failed.length > 0);
}

if (seconds > 0) {
  await measure(`${rate} starts a second for ${seconds} s`, async () => {
    const began = performance.now();
    const runs = [];
    while (runs.length < rate * seconds) {
      await sleep(Math.max(0, began + (runs.length * 1000) / rate - performance.now()));
      runs.push(oneRun());
    }
    return runs;
  });
  await restart();
}
if (burst > 0) await measure("A burst", () => Array.from({ length: burst }, oneRun));
await stop();
