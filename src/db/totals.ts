// Keeps the sums of ended runs by hour and by day, in the same batch as the run.
import { getTableName, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { MEASURES, type Measures } from "../agent/metrics/measures.ts";
import type { Database } from "./database.ts";
import { dailyTotals, hourlyTotals } from "./schema.ts";

export const TOTALS = {
  hour: { table: hourlyTotals, start: hourlyTotals.hour, ms: 3_600_000 },
  day: { table: dailyTotals, start: dailyTotals.day, ms: 86_400_000 },
};

/** Guards a statement that must take effect once. It has to go ahead of the run's summary in their batch. */
export function notYetFinished(id: string): SQL {
  return sql`not exists (select 1 from runs where id = ${id} and finished_at is not null)`;
}

function addToEach(db: Database, select: (ms: number) => SQL): BatchItem<"sqlite">[] {
  return Object.values(TOTALS).map(({ table, start, ms }) => {
    const sums = MEASURES.map((name) => [name, sql.raw(`${getTableName(table)}.${name} + excluded.${name}`)]);
    const target = [start, table.agent, table.agentVersion, table.planned];
    return db
      .insert(table)
      .select(select(ms))
      .onConflictDoUpdate({ target, set: Object.fromEntries(sums) });
  });
}

export function addToTotals(
  db: Database,
  { id, agent, agentVersion, createdAt }: { id: string; agent: string; agentVersion: number; createdAt: number },
  measures: Measures,
): BatchItem<"sqlite">[] {
  const values = [agent, agentVersion, measures.planned, ...MEASURES.map((name) => measures[name])];
  const list = sql.join(
    values.map((value) => sql`${value}`),
    sql`, `,
  );
  return addToEach(db, (ms) => sql`select ${createdAt - (createdAt % ms)}, ${list} where ${notYetFinished(id)}`);
}

/** Goes ahead of deleting the run's row. */
export function takeFromTotals(db: Database, id: string): BatchItem<"sqlite">[] {
  const negated = MEASURES.map((name) => `-${name}`).join(", ");
  return addToEach(db, (ms) => {
    const columns = sql.raw(`created_at - created_at % ${ms}, agent, agent_version, planned, ${negated}`);
    return sql`select ${columns} from runs where id = ${id} and ended = 1`;
  });
}
