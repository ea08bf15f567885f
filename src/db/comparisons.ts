import { and, desc, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { ComparisonSummary } from "../agent/comparison/schema.ts";
import type { Database } from "./database.ts";
import { comparisons } from "./schema.ts";

export async function saveComparison(db: Database, view: ComparisonSummary): Promise<void> {
  const changing = { finished: view.status !== "running", summary: JSON.stringify(view) };
  await db
    .insert(comparisons)
    .values({ id: view.id, agent: view.agent, createdAt: Date.parse(view.created_at), ...changing })
    .onConflictDoUpdate({ target: comparisons.id, set: changing, setWhere: eq(comparisons.finished, false) });
}

export async function deleteComparison(db: Database, id: string): Promise<void> {
  await db.delete(comparisons).where(eq(comparisons.id, id));
}

/** Newest first, after the one whose id is `cursor`. */
export async function listComparisons(
  db: Database,
  { agents, cursor }: { agents?: string[]; cursor?: string },
  limit: number,
): Promise<ComparisonSummary[]> {
  const { id, agent, createdAt, summary } = comparisons;
  const after: SQL = sql`(${createdAt}, ${id}) < (select created_at, id from comparisons where id = ${cursor})`;
  const named = sql`(select value from json_each(${JSON.stringify(agents)}))`;
  const rows = await db
    .select({ summary })
    .from(comparisons)
    .where(and(agents && inArray(agent, named), cursor === undefined ? undefined : after))
    .orderBy(desc(createdAt), desc(id))
    .limit(limit);
  return rows.map((row) => JSON.parse(row.summary));
}
