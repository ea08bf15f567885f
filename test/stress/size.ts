// Each kind of input at a usual size and at ten times that. Linear growth shows as a ratio of about 10 or less.
import { calls } from "../support/api.ts";
import { percentile, startRig } from "./rig.ts";

const { api, model, tools, megabytes, restart, stop } = await startRig();
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const agent = (more = []) => ({
  tools: [tools.read("look"), tools.read("big"), ...more],
  planning: { max_steps: 200, mode: "never" },
  budget: { turns: 1_000, tool_calls: 2_000, tokens: 1e9 },
});
const plan = (steps) => ({ mode: "always", plan: { steps, answer: "Done." } });
tools.on("big", ({ size }) => ({ rows: times(size / 50, (n) => ({ n, text: "é".repeat(15) })) }));
model.respond(({ messages }) => {
  model.requests.length = 0;
  const done = messages.filter(({ role }) => role === "tool").length;
  return done < Number.parseInt(messages[1].content, 10) ? calls("look", { done }) : "Done.";
});

const KINDS = {
  "plan steps": [
    20,
    (n) => [
      agent(),
      plan(times(n, (i) => ({ id: `s${i}`, tool: "look", args: { i }, needs: i ? [`s${i - 1}`] : [] }))),
    ],
  ],
  "each items": [
    100,
    (n) => [agent(), plan([{ id: "s", tool: "look", each: times(n, Number), args: { i: "${item}" } }])],
  ],
  "reactive turns": [20, (n) => [agent(), { task: `${n} calls` }]],
  "output bytes": [500_000, (size) => [agent(), plan([{ id: "s", tool: "big", args: { size } }])]],
  "input bytes": [150_000, (n) => [agent(), { task: "0", input: times(n / 30, (i) => ({ i, text: "some text" })) }]],
  tools: [
    25,
    (n) => [
      agent(times(n, (i) => tools.read(`t${i}`, { description: "Looks something up. ".repeat(5) }))),
      { task: "3" },
    ],
  ],
};

for (const [name, [usual, make]] of Object.entries(KINDS)) {
  const measured = [];
  for (const size of [usual, usual * 10]) {
    await restart();
    const [definition, body] = make(size);
    const agentName = await api.agent(definition);
    const before = megabytes();
    const durations = [];
    for (let i = 0; i < 5; i++) {
      const began = performance.now();
      const run = await api.ok("POST", "/v1/runs", { agent: agentName, task: "Work", ...body }, { prefer: "wait=120" });
      if (run.status !== "succeeded") throw new Error(`${name} at ${size}: ${JSON.stringify(run.error)}`);
      durations.push(performance.now() - began);
    }
    measured.push({ size, ms: Math.round(percentile(durations, 0.5)), grew: megabytes() - before });
  }
  const shown = measured.map(({ size, ms, grew }) => `${size}: ${ms} ms, +${grew} MB`).join("; ");
  console.log(`${name}. ${shown}. Time ratio ${(measured[1].ms / measured[0].ms).toFixed(1)}`);
}
await stop();
