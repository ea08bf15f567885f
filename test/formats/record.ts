// Records what this build stores, as test/formats/<FORMAT>.json. Run it once for each new format, before releasing it.
// The agent has only client tools, so that its runs can be resumed anywhere.
import { globSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "../../scripts/build.ts";
import { FORMAT } from "../../src/agent/log/events.ts";
import { serve } from "../../src/local/serve.ts";
import { apiClient, calls, ROOT_KEY } from "../support/api.ts";
import { startModelServer } from "../support/model-server.ts";

await build();
const model = await startModelServer();
const stateDir = mkdtempSync(join(tmpdir(), "waymark-format-"));
const vars = { WAYMARK_API_KEY: ROOT_KEY, OPENAI_BASE_URL: model.url, WAYMARK_MODEL: "scripted" };
const served = await serve({ port: 0, stateDir, vars });
const api = apiClient((path, init) => fetch(served.url + path, init));

const { key } = await api.ok("POST", "/v1/keys", { name: "recorded", scopes: ["read", "run", "approve"] });
const agent = await api.agent({
  tools: [{ name: "look", effect: "read" }, { name: "pay" }],
  planning: { checkpoint: "on_surprise" },
  request_ttl_seconds: 2_592_000,
  retention_days: null,
});
const steps = [
  { id: "look", tool: "look", expect: { path: "look.ok", equals: true } },
  { id: "pay", tool: "pay", args: { to: "${look.name}" } },
];
const begin = async (body) => api.settled(await api.start(agent, body));
const plan = { steps, answer: "Paid ${look.name}." };

const approving = await api.decide(await begin({ plan }), "answer", { value: { ok: true, name: "Zoë" } });

model.script(
  calls("submit_plan", plan),
  calls("revise_plan", { reason: "Not ok", obsolete: ["pay"] }),
  "Nothing to pay.",
);
const finished = await api.decide(await begin({ mode: "always" }), "answer", { value: { ok: false } });

model.script({ ...calls("ask_user", { question: "Whom?" }), extra: { reasoning_content: "Unclear." } });
const asking = await begin({ task: "Recorded question", mode: "never" });

const runs = { approving, finished, asking };
const events = {};
for (const [name, run] of Object.entries(runs)) events[name] = await api.events(run);
await sleep(1_000);
await served.stop();
await model.close();

const [logs, database] = [{}, []];
for (const file of globSync("**/*.sqlite", { cwd: stateDir })) {
  const db = new DatabaseSync(join(stateDir, file));
  const schema = db
    .prepare("select name, type, sql from sqlite_master where sql not null and name not glob '[_s][cq][fl]*'")
    .all();
  if (schema.some(({ name }) => name === "log")) {
    const rows = db.prepare("select text, more from log order by id").all();
    logs[JSON.parse(rows[0].text)[0].data.id] = { create: schema.find(({ name }) => name === "log").sql, rows };
  }
  for (const { name, type, sql } of schema.some((table) => table.name === "d1_migrations") ? schema : []) {
    database.push({ sql, values: [] });
    for (const row of type === "table" ? db.prepare(`select * from "${name}"`).all() : []) {
      const values = Object.values(row);
      database.push({ sql: `insert into "${name}" values (${values.map(() => "?")})`, values });
    }
  }
  db.close();
}
rmSync(stateDir, { recursive: true });
writeFileSync(
  `test/formats/${FORMAT}.json`,
  `${JSON.stringify({ recordedAt: Date.now(), key, runs, events, logs, database }, null, 1)}\n`,
);
