import { isObject, type Json } from "../../agent/values/json.ts";
import { alertOf, listAt, scalarText, textAt, valueAt } from "../alert.ts";
import { found, ignored, type Sender, unreadable } from "../sender.ts";
import { rankOf, readSeverity } from "../severity.ts";
import { checkSignatureOrBearer, hexScheme } from "../signatures.ts";

export const jira: Sender = {
  verify: (signed) => checkSignatureOrBearer(signed, hexScheme("X-Hub-Signature", "sha256=")),
  read(payload, headers) {
    // An automation rule sends the issue alone, with no event.
    const event = textAt(payload, "webhookEvent");
    if (event !== undefined && !/^jira:issue_(created|updated|deleted)$/.test(event)) {
      return ignored(`The event ${event} is no alert.`);
    }
    const issue = valueAt(payload, "issue") ?? payload;
    const fields = valueAt(issue, "fields");
    const key = textAt(issue, "id", "key");
    if (key === undefined || (issue === payload && !isObject(fields))) return unreadable("Jira", "issue");
    const category = textAt(fields, "status.statusCategory.key");
    const done = category === undefined ? isObject(valueAt(fields, "resolution")) : category === "done";
    const resolved = done || event === "jira:issue_deleted";
    if (event === "jira:issue_updated" && !resolved && !listAt(payload, "changelog.items").some(isWorsening)) {
      return ignored("The update neither raises the priority, reopens the issue nor closes it.");
    }
    const alert = alertOf({
      key,
      resolved,
      severity: textAt(fields, "priority.name"),
      title: textAt(fields, "summary") ?? textAt(issue, "key"),
      description: documentText(valueAt(fields, "description")).trim() || undefined,
      url: textAt(issue, "self")?.replace(/\/rest\/api\/.*/, () => `/browse/${textAt(issue, "key") ?? key}`),
      at: textAt(payload, "timestamp"),
      labels: {
        issue: textAt(issue, "key"),
        project: textAt(fields, "project.key"),
        type: textAt(fields, "issuetype.name"),
        priority: textAt(fields, "priority.name"),
        tags: listAt(fields, "labels").map(scalarText).join(","),
      },
    });
    return found([alert], headers.get("x-atlassian-webhook-identifier"));
  },
};

function isWorsening(change: Json): boolean {
  const field = textAt(change, "field")?.toLowerCase();
  const [from, to] = [textAt(change, "fromString"), textAt(change, "toString")];
  if (field === "resolution") return to === undefined;
  if (field === "status") return /^(done|closed|resolved)$/i.test(from ?? "");
  return field === "priority" && (from === undefined || rankOf(readSeverity(to)) > rankOf(readSeverity(from)));
}

/** A description is text, or a tree in Atlassian's document format. */
function documentText(node: Json | undefined): string {
  if (!isObject(node)) return scalarText(node) ?? "";
  if (typeof node.text === "string") return node.text;
  const text = listAt(node, "content").map(documentText).join("");
  return ["paragraph", "heading", "codeBlock", "hardBreak"].includes(textAt(node, "type") ?? "") ? `${text}\n` : text;
}
