import { canonical, isObject, type Json, type JsonObject } from "../../agent/values/json.ts";
import { digest } from "../../agent/values/text.ts";
import { type Alert, alertOf, labelsAt, listAt, readTime, textAt, valueAt } from "../alert.ts";
import { found, type Sender, unreadable } from "../sender.ts";
import { checkBearer } from "../signatures.ts";

export const alertmanager: Sender = {
  verify: checkBearer,
  read(payload) {
    return valueAt(payload, "alerts") === undefined ? unreadable("Alertmanager", "alerts") : found(readGroup(payload));
  },
};

/** A group may mix firing and resolved alerts. Older versions give an alert no status or fingerprint of its own. */
export function readGroup(group: Json): Alert[] {
  return listAt(group, "alerts")
    .filter(isObject)
    .map((alert) => {
      const labels = { ...labelsAt(group, "commonLabels"), ...labelsAt(alert, "labels") } as JsonObject;
      const notes = { ...labelsAt(group, "commonAnnotations"), ...labelsAt(alert, "annotations") } as JsonObject;
      const resolved = (textAt(alert, "status") ?? textAt(group, "status"))?.toLowerCase() === "resolved";
      const startsAt = readTime(textAt(alert, "startsAt"));
      const fingerprint = textAt(alert, "fingerprint") ?? digest(canonical(labels));
      return alertOf({
        key: startsAt ? `${fingerprint}@${startsAt}` : fingerprint,
        resolved,
        severity: textAt(labels, "severity", "Severity", "priority", "level") ?? textAt(notes, "severity"),
        title: textAt(notes, "summary", "title") ?? textAt(labels, "alertname"),
        description: textAt(notes, "description", "message") ?? textAt(alert, "valueString"),
        url: textAt(alert, "generatorURL") ?? textAt(group, "externalURL"),
        // The key holds the start, so a resolution cannot belong to another outage and needs no time of its own.
        at: resolved ? undefined : (startsAt ?? undefined),
        labels,
      });
    });
}
