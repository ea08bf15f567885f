import assert from "node:assert/strict";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Run, Waymark } from "../../src/client/index.ts";
import { readManifest } from "../../src/local/manifest.ts";
import { bundleWorker } from "../contenders/peers.ts";
import { buildRelease, contenderOn, type Server, serveWorker } from "../contenders/waymark.ts";
import type { Rig } from "../rig/rig.ts";
import type { Reading } from "../rig/shapes.ts";
import { atMost, type Row, whole } from "../rig/table.ts";
import { chain, chainScript } from "../tasks/chain.ts";

/** Dollars per million on Workers Paid, past the monthly allowances. */
const PRICES = { workerRequests: 0.3, objectRequests: 0.15, gigabyteSeconds: 12.5, rowsWritten: 1 };
const OBJECT_GIGABYTES = 0.128;
const OBJECT_GIGABYTE_MONTH = 0.2;

async function serveMetered(rig: Rig): Promise<Server> {
  const [release, metered] = [await rig.once(buildRelease), join(rig.folder, "metered")];
  const { main } = await readManifest(release);
  await cp(release, metered, { recursive: true });
  await bundleWorker("meter.ts", join(metered, main), { "waymark-release": join(release, main) });
  return serveWorker(rig, metered);
}

const rowsOf = ({ d1Rows, objectRows }: Reading): number => d1Rows + objectRows;

export async function billing(rig: Rig): Promise<Row[]> {
  const server = await serveMetered(rig);
  const { url, admin } = server;
  // An issued key is looked up in D1, which the root key is not.
  const body = { name: "bench", scopes: ["run", "read"] };
  const { key } = await admin.request<{ key: string }>("POST", "/v1/keys", { body });
  const lane = await rig.lane(contenderOn(rig, server, new Waymark({ url, key })), chain);
  const read = async (): Promise<Reading> => {
    // The last flush follows the answer.
    await sleep(700);
    return (await fetch(`${url}/meter`)).json() as Promise<Reading>;
  };
  const meter = async (steps: number, paced: boolean): Promise<Reading & { ms: number; id: string }> => {
    const { ms, answer } = await lane(chainScript(steps), paced);
    const reading = await read();
    assert.ok(reading.d1Rows > 0 && reading.objectRows > steps && reading.logBytes > 0, "The meter missed the run.");
    return { ...reading, ms, id: (answer as Run).id };
  };

  await meter(10, false);
  const [ten, fifty, hundred] = [await meter(10, false), await meter(50, false), await meter(100, false)];
  const paced = await meter(10, true);
  await admin.runs.delete(paced.id);
  const deletion = await read();

  const [early, late] = [(fifty.logBytes - ten.logBytes) / 40, (hundred.logBytes - fifty.logBytes) / 50];
  const counts = (label: string, reading: Reading): Row[] => [
    { measure: `${label}: D1 round trips`, figures: "", ...atMost(reading.d1Trips, 3, 0) },
    {
      measure: `${label}: rows written`,
      figures: `${reading.objectRows} in the object, ${reading.d1Rows} in D1`,
      ...atMost(rowsOf(reading), 80, 0),
    },
  ];
  const costs = {
    rows: (rowsOf(paced) + rowsOf(deletion)) * PRICES.rowsWritten,
    duration: (paced.ms / 1_000) * OBJECT_GIGABYTES * PRICES.gigabyteSeconds,
    requests: PRICES.workerRequests + (paced.objectRequests + deletion.objectRequests) * PRICES.objectRequests,
  };
  const seconds = `${whole(paced.ms / 1_000)} s`;
  return [
    {
      measure: "Bytes stored per step: steps 51 to 100 against 11 to 50",
      figures: `${whole(late)}, ${whole(early)}`,
      ...atMost(late / early, 1.05),
    },
    ...counts("10 instant steps", ten),
    ...counts(`10 paced steps (${seconds})`, paced),
    {
      measure: "A million paced runs of 10 steps, and their deletion",
      figures: Object.entries(costs)
        .map(([name, dollars]) => `${name} $${dollars.toFixed(2)}`)
        .join(", "),
      result: `$${whole(costs.rows + costs.duration + costs.requests)}`,
    },
    {
      measure: "Keeping their objects for a month",
      figures: `${whole(paced.objectBytes)} bytes each`,
      result: `$${((paced.objectBytes / 1_000) * OBJECT_GIGABYTE_MONTH).toFixed(2)}`,
    },
  ];
}
