// How long a sender waits for its acknowledgement. Every delivery is a new incident, which is the dearest kind.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { availableParallelism, loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { startWaymark, TRIAGE } from "../examples/triggers/local.ts";

const PER_SECOND = 20;
const SECONDS = 30;
const TARGET_MS = 250;

const loadBefore = loadavg()[0]?.toFixed(1);
const waymark = await startWaymark();

/** Timed from when it was due, so that a stall counts against every delivery that it held up. */
async function deliver(index: number, dueAt: number): Promise<{ ms: number; run?: string }> {
  await sleep(dueAt - performance.now());
  const labels = { alertname: "HighLatency", severity: "warning", instance: `web-${index}` };
  const alert = { status: "firing", labels, annotations: { description: "x".repeat(1_000) }, startsAt: new Date() };
  const body = JSON.stringify({ version: "1", status: "firing", alerts: [alert] });
  const headers = { "x-grafana-alerting-signature": createHmac("sha256", waymark.secret).update(body).digest("hex") };
  const response = await fetch(`${waymark.url}/v1/hooks/alerts`, { method: "POST", body, headers });
  const text = await response.text();
  const ms = performance.now() - dueAt;
  assert(response.ok, text);
  return { ms, run: JSON.parse(text).runs[0] };
}

try {
  await waymark.call("PUT", "/v1/agents/triage", TRIAGE);
  await waymark.call("PUT", "/v1/triggers/alerts", { agent: "triage", source: "grafana", secret: waymark.secret });
  const start = performance.now() + 100;
  const sent = Array.from({ length: PER_SECOND * SECONDS }, (_, i) => deliver(i, start + (i * 1000) / PER_SECOND));
  const answers = await Promise.all(sent);
  assert.equal(new Set(answers.map(({ run }) => run)).size, answers.length);
  for (const { run } of answers) await waymark.call("GET", `/v1/runs/${run}`);
  const times = answers.map(({ ms }) => ms).sort((a, b) => a - b);
  const at = (share: number): number => Math.round(times[Math.ceil(share * times.length) - 1] ?? Number.NaN);
  console.log(`${times.length} deliveries at ${PER_SECOND} a second, each with a run of its own.`);
  console.log(`Median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, longest ${at(1)} ms.`);
  console.log(`The target of ${TARGET_MS} ms is ${at(0.99) < TARGET_MS ? "met" : "missed"}.`);
  console.log(`${availableParallelism()} cores, with a load of ${loadBefore} beforehand.`);
} finally {
  await waymark.stop();
}
