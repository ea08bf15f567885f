// 200 runs of three writes each, while workerd is killed 20 times. The tool server's count is the verdict.
import { setTimeout as sleep } from "node:timers/promises";
import { Dice } from "../simulation/dice.ts";
import { startRig } from "./rig.ts";

const [RUNS, KILLS, WRITES] = [200, 20, 3];
const dice = new Dice(Number(process.argv[2] ?? 1));
const { api, tools, restart, stop } = await startRig();
for (const tool of ["look", "pay"]) tools.on(tool, (args) => sleep(dice.between(20, 600), args));

const definition = (approval) => ({
  approval,
  tools: [tools.read("look"), tools.write("pay")],
  planning: { checkpoint: "on_surprise" },
});
const agents = [await api.agent(definition("never")), await api.agent(definition("writes"))];
const timesPaid = ({ run, n }) => tools.got("pay").filter((args) => args.run === run && args.n === n).length;

const acknowledged = new Map();
async function start(run) {
  const writes = Array.from({ length: WRITES }, (_, n) => ({
    id: `pay${n}`,
    tool: "pay",
    args: { run: "${look.run}", n },
  }));
  const plan = { steps: [{ id: "look", tool: "look", args: { run } }, ...writes], answer: "Paid." };
  for (let tries = 0; tries < 100 && !acknowledged.has(run); tries++) {
    const sent = api.ok(
      "POST",
      "/v1/runs",
      { agent: agents[run % 2], task: "Pay", plan },
      { "idempotency-key": `run-${run}` },
    );
    await sent.then(
      ({ id }) => acknowledged.set(run, id),
      () => sleep(200),
    );
  }
}

const list = async (status) => (await api.ok("GET", `/v1/runs?status=${status}&limit=200`)).data;
const unknown = new Set();
/** Touches only runs that D1 shows as waiting, so a running one has to come back by its own alarm. */
async function attend() {
  for (const summary of await list("waiting")) {
    const [request] = (await api.ok("GET", `/v1/runs/${summary.id}`)).requests;
    if (!request) continue;
    if (request.kind === "unknown_outcome") unknown.add(request.id);
    // As a person would: look in the other system, then say what happened.
    const action = request.kind === "plan" ? "approve" : timesPaid(request.args) > 0 ? "assume_done" : "retry";
    await api.call("POST", `/v1/runs/${summary.id}/decisions`, { request_id: request.id, action });
  }
}

const starts = [];
for (let kill = 0; kill < KILLS; kill++) {
  for (let i = 0; i < RUNS / KILLS; i++)
    starts.push(sleep(dice.between(0, 1_500)).then(() => start(kill * (RUNS / KILLS) + i)));
  const attending = attend().catch(() => {});
  await sleep(dice.between(200, 2_000));
  await restart({ kill: true });
  await attending;
}
await Promise.all(starts);
for (let rounds = 0; rounds < 80 && (await list("succeeded")).length < RUNS; rounds++)
  await attend().then(() => sleep(500));

const finished = new Set((await list("succeeded")).map(({ id }) => id));
for (const id of acknowledged.values().filter((each) => !finished.has(each))) {
  console.log(`${id} did not succeed:`);
  for (const { seq, at, type, data } of await api.events({ id }))
    console.log(" ", seq, at, type, data.error?.code ?? "");
}
const replies = await Promise.all([...acknowledged.values()].map((id) => api.call("GET", `/v1/runs/${id}`)));
const counts = [...acknowledged.keys()].flatMap((run) =>
  Array.from({ length: WRITES }, (_, n) => timesPaid({ run, n })),
);
const faults = {
  unacknowledged: RUNS - acknowledged.size,
  lost: replies.filter(({ status }) => status !== 200).length,
  stranded: [...acknowledged.values()].filter((id) => !finished.has(id)).length,
  "repeated writes": counts.filter((count) => count > 1).length,
  "missing writes": counts.filter((count) => count === 0).length,
};
console.log(
  `${RUNS} runs, ${KILLS} kills, ${tools.got("pay").length} writes received, ${unknown.size} unknown outcomes put to a person.`,
);
console.log(faults);
await stop();
process.exit(Object.values(faults).some(Boolean) ? 1 : 0);
