import { isObject, type Json } from "../../agent/values/json.ts";
import { type AlertFields, alertOf, listAt, textAt, valueAt } from "../alert.ts";
import { found, ignored, type Sender, unreadable } from "../sender.ts";
import { firstSeverity, rankOf, readSeverity } from "../severity.ts";
import { checkSignature, hexScheme } from "../signatures.ts";

/** Gives `undefined` for an action that neither opens nor resolves anything. */
type Reader = (payload: Json, action: string) => AlertFields | undefined;

const READERS = new Map<string, Reader>([
  ["issues", readIssue],
  ["workflow_run", readWorkflowRun],
  ["dependabot_alert", securityReader("dependabot")],
  ["code_scanning_alert", securityReader("code")],
  ["secret_scanning_alert", securityReader("secret")],
  ["repository_vulnerability_alert", securityReader("vulnerability")],
]);

/** For a sample that comes without its header: the field that marks each event. */
const MARKS = {
  zen: "ping",
  comment: "comment",
  issue: "issues",
  workflow_run: "workflow_run",
  "alert.dependency": "dependabot_alert",
  "alert.rule": "code_scanning_alert",
  "alert.secret_type": "secret_scanning_alert",
};

export const github: Sender = {
  verify: (signed) => checkSignature(signed, hexScheme("X-Hub-Signature-256", "sha256=")),
  read(payload, headers) {
    const marked = Object.entries(MARKS).find(([path]) => valueAt(payload, path) !== undefined)?.[1];
    const event = headers.get("x-github-event") ?? marked;
    if (!event || !isObject(payload)) return unreadable("GitHub", "X-GitHub-Event header or JSON object");
    const action = textAt(payload, "action") ?? "";
    const fields = READERS.get(event)?.(payload, action);
    if (!fields) return ignored(`The event ${`${event} ${action}`.trim()} is no alert.`);
    const repository = textAt(payload, "repository.full_name");
    const labels = { event, repository, ...fields.labels };
    const alert = alertOf({ ...fields, key: `${repository ?? ""}:${fields.key}`, labels });
    return found([alert], headers.get("x-github-delivery"));
  },
};

function readIssue(payload: Json, action: string): AlertFields | undefined {
  const issue = valueAt(payload, "issue");
  const id = textAt(issue, "id", "number");
  const graded = action === "labeled" && readSeverity(textAt(payload, "label.name")) !== "unknown";
  const firing = ["opened", "reopened"].includes(action) || (graded && textAt(issue, "state") !== "closed");
  if (id === undefined || !(firing || ["closed", "deleted"].includes(action))) return undefined;
  const names = listAt(issue, "labels").flatMap((label) => textAt(label, "name") ?? []);
  const worstFirst = names.toSorted((a, b) => rankOf(readSeverity(b)) - rankOf(readSeverity(a)));
  return {
    key: `issue:${id}`,
    resolved: !firing,
    severity: firstSeverity(...worstFirst),
    title: textAt(issue, "title"),
    description: textAt(issue, "body"),
    url: textAt(issue, "html_url"),
    at: action === "reopened" ? undefined : textAt(issue, "updated_at"),
    labels: { number: textAt(issue, "number"), author: textAt(issue, "user.login"), tags: names.join(",") },
  };
}

/** A workflow that keeps failing on a branch is one incident, which its next success resolves. */
function readWorkflowRun(payload: Json, action: string): AlertFields | undefined {
  const run = valueAt(payload, "workflow_run");
  const conclusion = textAt(run, "conclusion") ?? "";
  if (action !== "completed" || !["success", "failure", "timed_out", "startup_failure"].includes(conclusion)) return;
  const workflow = textAt(payload, "workflow_run.name", "workflow.name", "workflow_run.path");
  const branch = textAt(run, "head_branch");
  const fork = textAt(run, "head_repository.full_name") ?? "";
  return {
    key: `workflow:${textAt(run, "workflow_id") ?? workflow ?? ""}:${fork}:${branch ?? ""}`,
    resolved: conclusion === "success",
    title: `Workflow ${workflow ?? "run"} ${conclusion === "success" ? "passed" : "failed"}${branch ? ` on ${branch}` : ""}`,
    description: textAt(run, "display_title", "head_commit.message"),
    url: textAt(run, "html_url"),
    at: textAt(run, "updated_at"),
    labels: { workflow, branch, conclusion, run_id: textAt(run, "id"), sha: textAt(run, "head_sha") },
  };
}

function securityReader(kind: string): Reader {
  return (payload, action) => {
    const alert = valueAt(payload, "alert");
    const id = textAt(alert, "number", "id");
    const resolved = /^(fixed|resolved?|closed_by_user|(auto_)?dismiss(ed)?)$/.test(action);
    const opened = /^created?$/.test(action);
    if (id === undefined || !(resolved || opened || /reopen|reintroduced|publicly_leaked/.test(action))) return;
    const severities = ["security_advisory.severity", "rule.security_severity_level", "rule.severity", "severity"];
    const name = textAt(alert, "dependency.package.name", "affected_package_name");
    return {
      key: `${kind}:${id}`,
      resolved,
      severity: textAt(alert, ...severities) ?? (kind === "secret" ? "high" : undefined),
      title:
        textAt(alert, "security_advisory.summary", "rule.description", "secret_type_display_name", "secret_type") ??
        (name && `Vulnerability in ${name}`),
      description: textAt(alert, "security_advisory.description", "most_recent_instance.message.text"),
      url: textAt(alert, "html_url", "external_reference"),
      at: opened ? textAt(alert, "created_at") : undefined,
      labels: { number: id, package: name, cve: textAt(alert, "security_advisory.cve_id", "external_identifier") },
    };
  };
}
