import type { Filing } from "../../triggers/incidents.ts";

export type Outcome = Filing["outcome"] | "queued" | "duplicate" | "decided" | "rejected";

/** What was done with one delivery, and why. */
export interface Delivery {
  at: string;
  outcome: Outcome;
  reason: string;
  /** The runs that it started or joined. */
  runs: string[];
  /** Those of them that were held up when the sender was answered. */
  queued: string[];
  alerts: { key: string; title: string; outcome: Outcome; reason: string }[];
}

const SCHEMA = `
  create table if not exists deliveries (seq integer primary key autoincrement, rejected integer not null, json text not null);
  create index if not exists deliveries_by_kind on deliveries (rejected, seq);
  create table if not exists seen (id text primary key, at integer not null, incidents text not null)`;

/** Anyone can cause a rejection, so those are counted apart and cannot push real deliveries out. */
const KEPT = { accepted: 500, rejected: 50 };
/** Longer than any sender goes on retrying. */
const SEEN_MS = 7 * 86_400_000;

/** A trigger's recent deliveries, and the ids by which it knows a redelivery. */
export class Journal {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(SCHEMA);
  }

  add(delivery: Delivery): void {
    const rejected = delivery.outcome === "rejected";
    this.#sql.exec("insert into deliveries (rejected, json) values (?, ?)", Number(rejected), JSON.stringify(delivery));
    const cut = "select seq from deliveries where rejected = ?1 order by seq desc limit 1 offset ?2";
    const kept = rejected ? KEPT.rejected : KEPT.accepted;
    this.#sql.exec(`delete from deliveries where rejected = ?1 and seq <= (${cut})`, Number(rejected), kept);
  }

  /** Newest first. */
  page(before: number, limit: number): { data: Delivery[]; next_cursor: string | null } {
    const query = "select seq, json from deliveries where seq < ? order by seq desc limit ?";
    const rows = this.#sql.exec<{ seq: number; json: string }>(query, before, limit + 1).toArray();
    const data = rows.slice(0, limit).map(({ json }) => JSON.parse(json));
    return { data, next_cursor: rows.length > limit ? String(rows[limit - 1]?.seq) : null };
  }

  /** The incidents that this delivery touched the first time. */
  recall(id: string): number[] | undefined {
    const [row] = this.#sql.exec<{ incidents: string }>("select incidents from seen where id = ?", id).toArray();
    return row && JSON.parse(row.incidents);
  }

  remember(id: string, incidents: number[], now: number): void {
    this.#sql.exec("insert into seen values (?, ?, ?)", id, now, JSON.stringify(incidents));
  }

  sweep(now: number): void {
    this.#sql.exec("delete from seen where at < ?", now - SEEN_MS);
  }
}
