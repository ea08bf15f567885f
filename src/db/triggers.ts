import { eq } from "drizzle-orm";
import type { Database } from "./database.ts";
import { triggers } from "./schema.ts";

export type TriggerRow = typeof triggers.$inferSelect;

export async function saveTrigger(db: Database, row: TriggerRow): Promise<void> {
  await db.insert(triggers).values(row).onConflictDoUpdate({ target: triggers.name, set: row });
}

export function listTriggers(db: Database): Promise<TriggerRow[]> {
  return db.select().from(triggers).orderBy(triggers.name);
}

export async function deleteTrigger(db: Database, name: string): Promise<void> {
  await db.delete(triggers).where(eq(triggers.name, name));
}
