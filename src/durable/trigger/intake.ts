// Files one delivery's alerts, all or none, and says what came of it.
import { parseJson } from "../../agent/values/json.ts";
import { plural, shorten } from "../../agent/values/text.ts";
import { Problem } from "../../problems.ts";
import type { Alert } from "../../triggers/alert.ts";
import type { HookTrigger } from "../../triggers/definition.ts";
import { type Filing, fileAlert, OUTCOMES } from "../../triggers/incidents.ts";
import type { Book } from "./book.ts";
import { wantsCancel } from "./dispatcher.ts";
import type { Delivery, Journal } from "./journal.ts";

export interface Batch {
  alerts: Alert[];
  id?: string;
  rawJson: string;
}

export type Filed = Pick<Delivery, "outcome" | "reason" | "alerts"> & {
  incidents: number[];
  /** Those that were open before and have changed, so that their runs have something to hear. */
  changed?: number[];
};

const LISTED_ALERTS = 50;
/** A payload waits in one row, which holds 2 MB. */
const RAW_CHARS = 600_000;

/** Call it in a transaction: it throws, after writing, when the queue is full. */
export function fileBatch(book: Book, journal: Journal, trigger: HookTrigger, batch: Batch, now: number): Filed {
  const { alerts, id, rawJson } = batch;
  const earlier = id === undefined ? undefined : journal.recall(id);
  if (earlier) return { outcome: "duplicate", reason: "This delivery came before.", alerts: [], incidents: earlier };

  const wasFull = book.queueLength() >= trigger.max_queued;
  const cut = rawJson.length > RAW_CHARS && { truncated: true, excerpt: shorten(rawJson, RAW_CHARS / 4) };
  book.receive(cut ? JSON.stringify(cut) : rawJson);
  const arrival = { trigger, raw: parseJson(rawJson), deliveryId: id, now };
  // Resolutions go last, so that a group in which one alert replaces another stays open. One alert's own order is kept.
  const firing = new Set(alerts.filter(({ status }) => status === "firing").map(({ key }) => key));
  const ordered = alerts.toSorted((a, b) => Number(firing.has(b.key)) - Number(firing.has(a.key)));
  const filings = ordered.map((alert) => ({ key: alert.key, title: alert.title, ...fileAlert(book, alert, arrival) }));
  if (wasFull && filings.some(({ outcome }) => outcome === "started")) {
    const more = { retry_after: 60, fix: "Send it again later, or raise max_queued or max_runs_per_hour." };
    throw new Problem("unavailable", `The queue is full, with ${plural(trigger.max_queued, "incident")}.`, more);
  }

  const incidents = [...new Set(filings.flatMap(({ incident }) => incident ?? []))];
  for (const incident of incidents.flatMap((each) => book.incident(each) ?? [])) {
    const withdraws = incident.stage === "queued" && wantsCancel(trigger, incident);
    if (withdraws) book.save({ ...incident, stage: "withdrawn", dueAt: 0 });
  }
  if (id !== undefined && incidents.length > 0) journal.remember(id, incidents, now);
  const weight = ({ outcome }: Filing): number => OUTCOMES.indexOf(outcome);
  const { outcome, reason } = filings.reduce((lead, each) => (weight(each) < weight(lead) ? each : lead));
  const listed = filings.slice(0, LISTED_ALERTS).map(({ incident: _incident, ...shown }) => shown);
  const touchedBy = (...outcomes: Filing["outcome"][]): Set<number> =>
    new Set(filings.flatMap((each) => (outcomes.includes(each.outcome) ? (each.incident ?? []) : [])));
  const opened = touchedBy("started");
  const changed = [...touchedBy("escalated", "joined", "resolved")].filter((each) => !opened.has(each));
  return { outcome, reason, alerts: listed, incidents, changed };
}
