import { isObject, type Json } from "../../agent/values/json.ts";
import { type AlertFields, alertOf, labelsAt, textAt, valueAt } from "../alert.ts";
import { found, ignored, type Reading, type Sender, unreadable } from "../sender.ts";
import { checkSignatureOrBearer, hexScheme } from "../signatures.ts";

export const sentry: Sender = {
  verify: (signed) => checkSignatureOrBearer(signed, hexScheme("Sentry-Hook-Signature")),
  // The body shows its kind. Sentry-Hook-Resource says the same, but is not signed.
  read(payload, headers) {
    const action = textAt(payload, "action");
    const part = (name: string): Json | undefined => [valueAt(payload, `data.${name}`)].find(isObject);
    if (action === undefined) return readPluginEvent(payload);
    if (part("metric_alert")) return readMetricAlert(payload, action);
    const event = part("event") ?? part("error");
    if (event) return one(eventFields(event), textAt(event, "issue_id", "groupID", "event_id"));
    const issue = part("issue");
    if (issue && ["created", "unresolved", "resolved"].includes(action)) return readIssue(issue, action);
    const resource = headers.get("sentry-hook-resource") ?? (issue ? "issue" : "event");
    return ignored(`The ${resource} was ${action}, which is no alert.`);
  },
};

/** Events and their issue share a key, so that an issue has one run however Sentry reports it. */
function one(fields: Omit<AlertFields, "key">, id: string | undefined, kind = "issue"): Reading {
  return id === undefined ? unreadable("Sentry", `${kind} id`) : found([alertOf({ ...fields, key: `${kind}:${id}` })]);
}

function eventFields(event: Json | undefined): Omit<AlertFields, "key"> {
  const tags = labelsAt(event, "tags");
  return {
    severity: textAt(event, "level") ?? textAt(tags as Json, "level") ?? "error",
    title: textAt(event, "title", "message", "metadata.value"),
    description: textAt(event, "culprit"),
    url: textAt(event, "web_url"),
    at: textAt(event, "datetime", "timestamp"),
    labels: { project: textAt(event, "project"), environment: textAt(event, "environment"), ...tags },
  };
}

function readIssue(issue: Json, action: string): Reading {
  const fields = {
    resolved: action === "resolved",
    severity: textAt(issue, "level", "priority"),
    title: textAt(issue, "title"),
    description: textAt(issue, "culprit"),
    url: textAt(issue, "web_url", "permalink"),
    at: action === "created" ? textAt(issue, "firstSeen") : undefined,
    labels: { project: textAt(issue, "project.slug"), issue: textAt(issue, "shortId") },
  };
  return one(fields, textAt(issue, "id"));
}

function readMetricAlert(payload: Json, action: string): Reading {
  const alert = valueAt(payload, "data.metric_alert");
  const fields = {
    resolved: action === "resolved",
    severity: action,
    title: textAt(payload, "data.description_title") ?? textAt(alert, "title", "alert_rule.name"),
    description: textAt(payload, "data.description_text"),
    url: textAt(payload, "data.web_url"),
    at: action === "resolved" ? undefined : textAt(alert, "date_started"),
    labels: { project: textAt(alert, "projects[0]"), rule: textAt(alert, "alert_rule.name") },
  };
  return one(fields, textAt(alert, "id", "alert_rule.id"), "metric");
}

/** The older WebHooks plugin puts the issue at the top, with no action. */
function readPluginEvent(payload: Json): Reading {
  const event = eventFields(valueAt(payload, "event"));
  const fields = {
    ...event,
    severity: textAt(payload, "level") ?? event.severity,
    title: event.title ?? textAt(payload, "message", "culprit"),
    url: textAt(payload, "url"),
    labels: { ...event.labels, project: textAt(payload, "project_slug", "project") },
  };
  return one(fields, textAt(payload, "id"));
}
