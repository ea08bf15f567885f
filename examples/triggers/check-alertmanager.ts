// Fires, repeats and resolves an alert in a real Alertmanager, on loopback, and expects exactly one triage run.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { listenOnLoopback } from "../../test/support/loopback.ts";
import { startWaymark, TRIAGE } from "./local.ts";

const { ALERTMANAGER = "prometheus-alertmanager", AMTOOL = "amtool" } = process.env;
const run = promisify(execFile);
await Promise.all([ALERTMANAGER, AMTOOL].map((program) => run(program, ["--version"]))).catch(() => {
  console.error("Install Debian's prometheus-alertmanager, or set ALERTMANAGER and AMTOOL to the programs' paths.");
  process.exit(1);
});

const { origin, close } = await listenOnLoopback(() => {});
await close();
const waymark = await startWaymark();
const cwd = mkdtempSync(join(tmpdir(), "waymark-alertmanager-"));
writeFileSync(
  join(cwd, "alertmanager.yml"),
  `route: {receiver: waymark, group_wait: 0s, group_interval: 1s, repeat_interval: 2s}
receivers:
  - name: waymark
    webhook_configs:
      - url: ${waymark.url}/v1/hooks/prometheus
        send_resolved: true
        http_config: {authorization: {credentials: ${waymark.secret}}}`,
);
const flags = [
  "--config.file=alertmanager.yml",
  "--storage.path=data",
  "--cluster.listen-address=",
  "--log.level=error",
];
const server = spawn(ALERTMANAGER, [...flags, `--web.listen-address=${new URL(origin).host}`], {
  cwd,
  stdio: "inherit",
});
const stopped = once(server, "close");

async function until(what: string, holds: () => Promise<unknown>): Promise<void> {
  for (let tries = 0; !(await holds().catch(() => false)); tries++) {
    assert(tries < 150, `This did not happen in 30 s: ${what}`);
    await sleep(200);
  }
  console.log(what);
}

async function outcomes(): Promise<string[]> {
  const { data } = await waymark.call<{ data: { outcome: string }[] }>("GET", "/v1/triggers/prometheus/deliveries");
  return data.map(({ outcome }) => outcome).reverse();
}

const start = `--start=${new Date().toISOString()}`;
const alert = ["alertname=DiskFull", "severity=critical", "instance=web-1", '--annotation=summary="The disk is full"'];
const add = (...more: string[]): Promise<unknown> =>
  run(AMTOOL, [`--alertmanager.url=${origin}`, "alert", "add", ...alert, start, ...more]);
const runs = async (): Promise<{ status: string; task: string }[]> =>
  (await waymark.call<{ data: { status: string; task: string }[] }>("GET", "/v1/runs?trigger=prometheus")).data;

try {
  await waymark.call("PUT", "/v1/agents/triage", TRIAGE);
  const trigger = { agent: "triage", source: "alertmanager", secret: waymark.secret, on_resolved: "cancel" };
  await waymark.call("PUT", "/v1/triggers/prometheus", trigger);
  await until("Alertmanager is ready.", async () => (await fetch(`${origin}/-/ready`)).ok);
  await add();
  await until(
    "The alert started a run, which waits for approval.",
    async () => (await runs())[0]?.status === "waiting",
  );
  await add();
  await until("Two repeats joined it.", async () => (await outcomes()).filter((each) => each === "repeat").length >= 2);
  await add(`--end=${new Date().toISOString()}`);
  await until("The resolution cancelled it.", async () => (await runs())[0]?.status === "cancelled");
  assert.match((await outcomes()).join(" "), /^started( repeat)+ resolved$/);
  assert.deepEqual(
    (await runs()).map(({ task }) => task),
    ["Triage this alert: The disk is full (DiskFull)"],
  );
  console.log(`Exactly one run, from these deliveries: ${(await outcomes()).join(", ")}.`);
} finally {
  server.kill();
  await Promise.all([stopped, waymark.stop()]);
  rmSync(cwd, { recursive: true });
}
