import type { Json } from "../../agent/values/json.ts";
import { alertOf, labelsAt, textAt, valueAt } from "../alert.ts";
import { found, ignored, type Reading, type Sender, unreadable } from "../sender.ts";
import { checkSignatureOrBearer, hexScheme } from "../signatures.ts";
import { readGroup } from "./alertmanager.ts";

/** Grafana has no default name for it. These are the usual choices. */
const TIMESTAMP_HEADERS = ["X-Grafana-Alerting-Timestamp", "X-Grafana-Alerting-Signature-Timestamp"];

export const grafana: Sender = {
  verify(signed, { signature_header = "X-Grafana-Alerting-Signature", timestamp_header }) {
    const timestamp = timestamp_header ?? TIMESTAMP_HEADERS.find((name) => signed.headers.has(name));
    const lead = timestamp && `${signed.headers.get(timestamp)}:`;
    return checkSignatureOrBearer(signed, { ...hexScheme(signature_header), timestamp, lead });
  },
  read: (payload) =>
    valueAt(payload, "alerts") === undefined ? readDashboardAlert(payload) : found(readGroup(payload)),
};

/** The format from before unified alerting: one rule and its state. */
function readDashboardAlert(payload: Json): Reading {
  const rule = textAt(payload, "ruleId", "ruleName");
  if (rule === undefined) return unreadable("Grafana", "alerts or ruleId");
  const state = textAt(payload, "state")?.toLowerCase();
  if (state === "paused" || state === "pending") return ignored(`The rule is ${state}.`);
  const alert = alertOf({
    key: `rule:${textAt(payload, "orgId") ?? 1}:${rule}`,
    resolved: state === "ok",
    severity: textAt(payload, "tags.severity", "tags.priority"),
    title: textAt(payload, "ruleName", "title"),
    description: textAt(payload, "message"),
    url: textAt(payload, "ruleUrl"),
    labels: { alertname: textAt(payload, "ruleName"), ...labelsAt(payload, "tags") },
  });
  return found([alert]);
}
