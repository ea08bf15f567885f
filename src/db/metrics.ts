import { type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { MeasureRow } from "../agent/metrics/figures.ts";
import { MEASURES, type Measures } from "../agent/metrics/measures.ts";
import type { Database } from "./database.ts";
import { dailyTotals } from "./schema.ts";

const DAY_MS = 86_400_000;
const END_OF_TIME = 100_000_000 * DAY_MS;

/** Guards a statement that must take effect once. It has to go ahead of the run's summary in their batch. */
export function notYetFinished(id: string): SQL {
  return sql`not exists (select 1 from runs where id = ${id} and finished_at is not null)`;
}

function addToDay(db: Database, select: SQL): BatchItem<"sqlite"> {
  const { day, agent, agentVersion, planned } = dailyTotals;
  const set = Object.fromEntries(MEASURES.map((name) => [name, sql.raw(`daily_totals.${name} + excluded.${name}`)]));
  return db
    .insert(dailyTotals)
    .select(select)
    .onConflictDoUpdate({ target: [day, agent, agentVersion, planned], set });
}

export function addToTotals(
  db: Database,
  run: { id: string; agent: string; agentVersion: number; createdAt: number },
  measures: Measures,
): BatchItem<"sqlite"> {
  const day = run.createdAt - (run.createdAt % DAY_MS);
  const values = [day, run.agent, run.agentVersion, measures.planned, ...MEASURES.map((name) => measures[name])];
  const list = sql.join(
    values.map((value) => sql`${value}`),
    sql`, `,
  );
  return addToDay(db, sql`select ${list} where ${notYetFinished(run.id)}`);
}

/** Goes ahead of deleting the run's row. */
export function takeFromTotals(db: Database, id: string): BatchItem<"sqlite"> {
  const negated = MEASURES.map((name) => `-${name}`).join(", ");
  const columns = sql.raw(`created_at - created_at % ${DAY_MS}, agent, agent_version, planned, ${negated}`);
  return addToDay(db, sql`select ${columns} from runs where id = ${id} and ended = 1`);
}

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

/** Whole days come from their totals, and only the part-days at either end from the runs themselves. */
export function sumMeasures(db: Database, query: MetricsQuery): Promise<MeasureRow[]> {
  const { agents, version, since = 0, until = END_OF_TIME, by, period } = query;
  const firstDay = period === "hour" ? until : Math.min(until, Math.ceil(since / DAY_MS) * DAY_MS);
  const lastDay = Math.max(firstDay, Math.floor(until / DAY_MS) * DAY_MS);
  const columns = sql.raw(`agent, agent_version as version, planned, ${MEASURES.join(", ")}`);
  const ofAgents = agents ? sql`and agent in (select value from json_each(${JSON.stringify(agents)}))` : sql``;
  const ofVersion = version === undefined ? sql`` : sql`and agent_version = ${version}`;
  const part = (table: string, time: string, from: number, to: number): SQL => {
    const at = sql.raw(time);
    return sql`select ${at} as at, ${columns} from ${sql.raw(table)}
      where ${at} >= ${from} and ${at} < ${to} and ended > 0 ${ofAgents} ${ofVersion}`;
  };
  const keys = sql.raw([...by, ...(period ? ["period"] : []), "planned"].join(", "));
  const selected = [
    ...by,
    ...(period ? [`${PERIOD_STARTS[period]} as period`] : []),
    "planned",
    ...MEASURES.map((name) => `sum(${name}) as ${name}`),
  ];
  return db.all<MeasureRow>(sql`select ${sql.raw(selected.join(", "))} from (
      ${part("runs", "created_at", since, firstDay)}
      union all ${part("daily_totals", "day", firstDay, lastDay)}
      union all ${part("runs", "created_at", lastDay, until)}
    ) group by ${keys} order by ${keys}`);
}
