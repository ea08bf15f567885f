// npm run test:model -- [--url http://127.0.0.1:8080/v1] [--modes never,auto,always] [--only TEXT] [--strategy NAME]
// Runs the example agents on the model that `npm run model:serve` serves, approving whatever they ask to do.
import { mkdirSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { exampleAgents } from "../../examples/agents.ts";
import { startCompany } from "../../examples/company/server.ts";
import { build } from "../../scripts/build.ts";
import { serve } from "../../src/local/serve.ts";
import { apiClient, ROOT_KEY } from "../support/api.ts";
import small from "./small.json" with { type: "json" };
import { TASKS } from "./tasks.ts";

const text = (value?: string) => ({ type: "string", default: value });
const { values } = parseArgs({
  options: {
    url: text(small.model.provider.base_url),
    modes: text("always,never,auto"),
    only: text(""),
    strategy: text(),
  },
});
const TRANSCRIPTS = ".waymark/transcripts";

const listing = await fetch(`${values.url}/models`).then(
  (response) => response.json(),
  () => undefined,
);
if (!listing?.data) {
  console.error(`No model answers at ${values.url}. Start one with \`npm run model:serve\`, or pass --url.`);
  process.exit(1);
}
const model = { ...small.model, name: listing.data[0].id, provider: { ...small.model.provider, base_url: values.url } };

await build();
const company = await startCompany();
const served = await serve({
  port: 0,
  quiet: true,
  vars: { WAYMARK_API_KEY: ROOT_KEY, WAYMARK_ALLOW_PRIVATE_HOSTS: "1" },
});
const api = apiClient((path, init) => fetch(served.url + path, init));
for (const [name, agent] of Object.entries(exampleAgents(company.url))) {
  await api.ok("PUT", `/v1/agents/${name}`, {
    ...agent,
    model,
    planning: { ...agent.planning, learn: false, max_questions: 0 },
    budget: small.budget,
  });
}

async function attempt({ agent, task, answer = /(?:)/, writes = [], never = [] }, mode) {
  await fetch(`${company.url}/reset`, { method: "POST" });
  let run = await api.start(agent, { task, mode, strategy: values.strategy });
  while (run.status === "running" || run.status === "waiting") {
    const [request] = run.requests;
    if (!request) run = await api.settled(run);
    else if (request.kind === "question") run = await api.decide(run, "answer", { value: "Use your judgement." });
    else run = await api.decide(run, request.repeat_of ? "reject" : "approve");
  }
  const made = (await (await fetch(`${company.url}/audit`)).json()).items.map(
    ({ route, args }) => `${route} ${JSON.stringify(args)}`,
  );
  const occurs = (pattern) => made.some((write) => pattern.test(write));
  const events = await api.events(run);
  const planned = events.findIndex(({ type }) => type === "plan.created");
  const repairs = events
    .slice(0, planned === -1 ? undefined : planned)
    .filter(({ type, data }) => type === "model.told" && data.fault);
  return {
    events,
    ending: run.error?.code ?? run.status,
    tokens: run.usage.tokens,
    success:
      run.status === "succeeded" &&
      answer.test(JSON.stringify(run.result.answer)) &&
      writes.every(occurs) &&
      !never.some(occurs),
    asked: events.find(({ type }) => type === "route.decided").data.decision === "plan",
    valid: planned !== -1,
    atOnce: planned !== -1 && repairs.length === 0,
  };
}

mkdirSync(TRANSCRIPTS, { recursive: true });
const table = {};
for (const mode of values.modes.split(",")) {
  const results = [];
  for (const [index, task] of TASKS.entries()) {
    if (!`${task.agent} ${task.task}`.match(values.only)) continue;
    const result = await attempt(task, mode);
    results.push(result);
    writeFileSync(
      `${TRANSCRIPTS}/${mode}-${index}.jsonl`,
      result.events.map((event) => `${JSON.stringify(event)}\n`).join(""),
    );
    console.log(
      `${result.success ? "pass" : "FAIL"} ${mode} ${index} ${task.agent}: ${result.ending}, ${result.tokens} tokens`,
    );
  }
  const planning = results.filter(({ asked }) => asked);
  const share = (among, field) => `${among.filter((result) => result[field]).length} of ${among.length}`;
  table[mode] = {
    "valid at first try": share(planning, "atOnce"),
    "valid after repair": share(planning, "valid"),
    success: share(results, "success"),
    "mean tokens": Math.round(results.reduce((sum, { tokens }) => sum + tokens, 0) / results.length),
  };
}
console.log(`${model.name}. The logs are in ${TRANSCRIPTS}.`);
console.table(table);
await served.stop();
await company.close();
