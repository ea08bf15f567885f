import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";

export type Database = DrizzleD1Database;

const opened = new WeakMap<D1Database, Database>();

export function database({ DB }: { DB: D1Database }): Database {
  const db = opened.get(DB) ?? drizzle(DB);
  opened.set(DB, db);
  return db;
}
