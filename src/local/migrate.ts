import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Miniflare } from "miniflare";
import { messageOf, SetupError } from "./setup-error.ts";

type Database = Awaited<ReturnType<Miniflare["getD1Database"]>>;

/** The table that wrangler keeps, so that either tool can follow the other on the same state. */
const LEDGER = `CREATE TABLE IF NOT EXISTS d1_migrations (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)`;

/** Applies each new drizzle-kit migration in name order, wholly or not at all. */
export async function migrate(db: Database, folder: string): Promise<void> {
  const files = existsSync(folder) ? await readdir(folder) : [];
  await db.prepare(LEDGER).run();
  const applied = new Set((await db.prepare("SELECT name FROM d1_migrations").raw()).flat());
  for (const name of files.filter((file) => file.endsWith(".sql") && !applied.has(file)).sort()) {
    const statements = (await readFile(join(folder, name), "utf8"))
      .split("--> statement-breakpoint")
      .filter((sql) => sql.replace(/^\s*--.*$/gm, "").trim() !== "")
      .map((sql) => db.prepare(sql.trim()));
    const record = db.prepare("INSERT INTO d1_migrations (name) VALUES (?)").bind(name);
    await db.batch([...statements, record]).catch((error: unknown) => {
      throw new SetupError(`The migration ${name} failed, and changed nothing: ${messageOf(error)}`);
    });
  }
}
