import type { Json } from "../../agent/values/json.ts";
import { type Alert, alertOf, listAt, textAt, valueAt } from "../alert.ts";
import { found, ignored, type Sender, unreadable } from "../sender.ts";
import { firstSeverity } from "../severity.ts";
import { checkSignatureOrBearer, hexScheme } from "../signatures.ts";

/** The second spellings are those of version 2. Acknowledgements, notes and assignments change nothing. */
const FIRING = ["incident.triggered", "incident.reopened", "incident.priority_updated", "incident.trigger"];
const RESOLVED = ["incident.resolved", "incident.resolve"];

export const pagerduty: Sender = {
  verify: (signed) => checkSignatureOrBearer(signed, hexScheme("X-PagerDuty-Signature", "v1=")),
  read(payload, headers) {
    const events = [valueAt(payload, "event") ?? null, ...listAt(payload, "messages")];
    const types = events.flatMap((event) => typeOf(event) ?? []);
    if (types.length === 0) return unreadable("PagerDuty", "event.event_type");
    const alerts = events.flatMap(readEvent);
    if (alerts.length === 0) return ignored(`The event ${types[0]} neither opens nor resolves an incident.`);
    return found(alerts, textAt(payload, "event.id", "messages[0].id") ?? headers.get("x-webhook-id"));
  },
};

function typeOf(event: Json): string | undefined {
  return textAt(event, "event_type", "event", "type");
}

function readEvent(event: Json): Alert[] {
  const type = typeOf(event) ?? "";
  const incident = valueAt(event, "incident") ?? valueAt(event, "data.incident") ?? valueAt(event, "data");
  const key = textAt(incident, "id");
  if (key === undefined || ![...FIRING, ...RESOLVED].includes(type)) return [];
  const priority = textAt(incident, "priority.summary", "priority.name");
  const urgency = textAt(incident, "urgency");
  const alert = alertOf({
    key,
    resolved: RESOLVED.includes(type) || (type.endsWith("updated") && textAt(incident, "status") === "resolved"),
    severity: firstSeverity(priority, urgency),
    title: textAt(incident, "title", "summary", "trigger_summary_data.subject"),
    description: textAt(incident, "description"),
    url: textAt(incident, "html_url"),
    at: textAt(event, "occurred_at", "created_on"),
    labels: {
      service: textAt(incident, "service.summary", "service.name"),
      service_id: textAt(incident, "service.id"),
      team: textAt(incident, "teams[0].summary"),
      number: textAt(incident, "number", "incident_number"),
      priority,
      urgency,
    },
  });
  return [alert];
}
