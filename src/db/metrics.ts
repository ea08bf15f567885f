import { type SQL, sql } from "drizzle-orm";
import type { MeasureRow } from "../agent/metrics/figures.ts";
import { MEASURES } from "../agent/metrics/measures.ts";
import type { Database } from "./database.ts";
import { TOTALS } from "./totals.ts";

const END_OF_TIME = 100_000_000 * TOTALS.day.ms;

const PERIOD_STARTS = {
  hour: "strftime('%Y-%m-%dT%H:00:00Z', at / 1000, 'unixepoch')",
  day: "strftime('%Y-%m-%dT00:00:00Z', at / 1000, 'unixepoch')",
  week: "strftime('%Y-%m-%dT00:00:00Z', at / 1000, 'unixepoch', '-6 days', 'weekday 1')",
  month: "strftime('%Y-%m-01T00:00:00Z', at / 1000, 'unixepoch')",
};

export interface MetricsQuery {
  agents?: string[];
  version?: number;
  since?: number;
  until?: number;
  by: ("agent" | "version")[];
  period?: keyof typeof PERIOD_STARTS;
}

function rowsOf(table: SQL, at: SQL, from: number, to: number, { agents, version }: MetricsQuery): SQL {
  const ofAgents = agents ? sql`and agent in (select value from json_each(${JSON.stringify(agents)}))` : sql``;
  const ofVersion = version === undefined ? sql`` : sql`and agent_version = ${version}`;
  return sql`select ${at} as at, agent, agent_version as version, planned, ${sql.raw(MEASURES.join(", "))}
    from ${table} where ${at} >= ${from} and ${at} < ${to} and ended > 0 ${ofAgents} ${ofVersion}`;
}

/** Covers a range with whole units of the first length, and what is left at either end with the shorter ones. */
function cover(from: number, to: number, [unit, ...shorter]: (keyof typeof TOTALS)[], query: MetricsQuery): SQL[] {
  if (from >= to) return [];
  if (!unit) return [rowsOf(sql`runs`, sql`created_at`, from, to, query)];
  const { table, start, ms } = TOTALS[unit];
  const [first, last] = [Math.ceil(from / ms) * ms, Math.floor(to / ms) * ms];
  if (first >= last) return cover(from, to, shorter, query);
  const whole = rowsOf(sql`${table}`, sql`${start}`, first, last, query);
  return [...cover(from, first, shorter, query), whole, ...cover(last, to, shorter, query)];
}

/** In order of agent, version and period. */
export async function sumMeasures(db: Database, query: MetricsQuery): Promise<MeasureRow[]> {
  const { since = 0, until = END_OF_TIME, by, period } = query;
  // At most five, which is as many as D1 joins in one query.
  const parts = cover(since, until, period === "hour" ? ["hour"] : ["day", "hour"], query);
  if (parts.length === 0) return [];
  const keys = [...by, ...(period ? ["period"] : []), "planned"];
  const selected = [
    ...keys.map((key) => (period && key === "period" ? `${PERIOD_STARTS[period]} as period` : key)),
    ...MEASURES.map((name) => `sum(${name}) as ${name}`),
  ];
  const order = sql.raw(keys.join(", "));
  return db.all<MeasureRow>(sql`select ${sql.raw(selected.join(", "))}
    from (${sql.join(parts, sql` union all `)}) group by ${order} order by ${order}`);
}

/** Where a page of about `groups` groups ends, after a whole hour or day. `undefined` when the rest fits in it. */
export async function pageEnd(db: Database, query: MetricsQuery, groups: number): Promise<number | undefined> {
  const { since = 0, until = END_OF_TIME, by, period } = query;
  if (period !== "hour" && period !== "day") return undefined;
  const { table, start, ms } = TOTALS[period];
  const rows = rowsOf(sql`${table}`, sql`${start}`, Math.floor(since / ms) * ms, until, query);
  const [beyond] = await db.all<{ at: number }>(
    sql`select distinct ${sql.raw(["at", ...by].join(", "))} from (${rows}) order by at limit 1 offset ${groups}`,
  );
  const end = beyond && (beyond.at > since ? beyond.at : beyond.at + ms);
  return end !== undefined && end < until ? end : undefined;
}
