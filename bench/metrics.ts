// Times GET /v1/metrics over HTTP with 100,000 ended runs in D1, and checks each answer against a count of its own.
import { availableParallelism } from "node:os";
import { build } from "../scripts/build.ts";
import { MEASURES } from "../src/agent/metrics/measures.ts";
import { serve } from "../src/local/serve.ts";

const RUNS = 100_000;
const SAMPLES = 21;
const TARGET_MS = 200;
const DAY_MS = 86_400_000;
const SPAN_MS = 90 * DAY_MS;
const KEY = "bench";

const end = Date.now();
const start = end - SPAN_MS;
const iso = (ms: number): string => new Date(ms).toISOString();

// Ten agents with a new version every 30 days. Each row is as wide as a real one, with a summary of 1,500 characters.
const SEED_RUNS = `with recursive n(i) as (select ?1 union all select i + 1 from n where i + 1 < ?2)
  insert into runs (id, agent, agent_version, status, thread_id, created_at, finished_at, last_seq, metadata, summary,
    planned, ended, succeeded, completed, seconds, turns, tool_calls, tokens, usd, priced, plans, adherence)
  select 'run_' || hex(randomblob(12)), 'agent-' || cast(i % 10 as integer), 1 + cast(i * 3 / ${RUNS} as integer), 'succeeded', 'thread',
    cast(${start} + i * ${SPAN_MS / RUNS} as integer), ${end}, 30, '{}', hex(randomblob(750)),
    i % 3 = 0, 1, i % 7 > 0, i % 7 > 0, i % 40, i % 9, i % 12, i % 9000, 0.01, 1, i % 3 = 0, (i % 3 = 0) * 0.9 from n`;
const seedTotals = (table: string, unit: string, ms: number): string =>
  `insert into ${table} (${unit}, agent, agent_version, planned, ${MEASURES.join(", ")})
  select created_at - created_at % ${ms}, agent, agent_version, planned, ${MEASURES.map((name) => `sum(${name})`).join(", ")}
  from runs group by 1, 2, 3, 4`;

const month = { since: end - 31.3 * DAY_MS, until: end - 1.2 * DAY_MS };
const twoDays = { since: end - 2 * DAY_MS, until: end };
const range = ({ since, until }: typeof month): string => `since=${iso(since)}&until=${iso(until)}`;
const between = ({ since, until }: typeof month): string => `created_at >= ${since} and created_at < ${until}`;
const QUERIES: [name: string, query: string, where: string][] = [
  ["Everything, by agent and version", "", "true"],
  ["One agent", "agent=agent-3", "agent = 'agent-3'"],
  ["30 days, cut inside a day at both ends", range(month), between(month)],
  ["Everything, also by day (900 groups)", "period=day", "true"],
  ["48 hours, by hour", `period=hour&${range(twoDays)}`, between(twoDays)],
  [
    "90 days by hour, one agent (first of 3 pages)",
    `period=hour&agent=agent-3&since=${iso(start)}`,
    "agent = 'agent-3'",
  ],
  ["90 days by hour, every agent (first of 22 pages)", `period=hour&since=${iso(start)}`, "true"],
  ["90 days by hour, ungrouped (first of 3 pages)", `period=hour&group_by=none&since=${iso(start)}`, "true"],
];

await build();
const { url, miniflare, stop } = await serve({ port: 0, vars: { WAYMARK_API_KEY: KEY }, quiet: true });
try {
  const db = await miniflare.getD1Database("DB");
  for (let from = 0; from < RUNS; from += 10_000)
    await db
      .prepare(SEED_RUNS)
      .bind(from, from + 10_000)
      .run();
  await db.prepare(seedTotals("daily_totals", "day", DAY_MS)).run();
  await db.prepare(seedTotals("hourly_totals", "hour", DAY_MS / 24)).run();
  console.log(`${RUNS} runs, ${availableParallelism()} cores, ${SAMPLES} requests each. Target: ${TARGET_MS} ms.\n`);
  console.log("| Query | Runs counted | Median, ms | Slowest, ms | Target |\n|---|---|---|---|---|");
  for (const [name, query, where] of QUERIES) {
    const expected = await db.prepare(`select count(*) as n from runs where ${where}`).first("n");
    if (!expected) throw new Error(`${name}: no run matches`);
    const times: number[] = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const began = performance.now();
      const text = await (
        await fetch(`${url}/v1/metrics?${query}`, { headers: { authorization: `Bearer ${KEY}` } })
      ).text();
      times.push(performance.now() - began);
      if (JSON.parse(text).runs !== expected)
        throw new Error(`${name}: expected ${expected} runs in ${text.slice(0, 200)}`);
    }
    times.sort((a, b) => a - b);
    const [median = 0, slowest = 0] = [times[SAMPLES >> 1], times.at(-1)];
    console.log(
      `| ${name} | ${expected} | ${median.toFixed(0)} | ${slowest.toFixed(0)} | ${median < TARGET_MS ? "met" : "missed"} |`,
    );
  }
} finally {
  await stop();
}
