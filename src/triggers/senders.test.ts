import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson } from "../agent/values/json.ts";
import { SENDERS } from "./senders.ts";
import { readSeverity } from "./severity.ts";

const read = (source, payload, trigger = {}) => SENDERS[source].read(payload, new Headers(), trigger);

const pagerduty = (event_type, more = {}) => ({
  event: {
    id: "e1",
    event_type,
    data: { id: "Q1", title: "Checkout is down", urgency: "high", priority: null, ...more },
  },
});
const jira = (webhookEvent, items = [], category = "new") => ({
  webhookEvent,
  changelog: { items },
  issue: {
    id: 7,
    key: "OPS-1",
    self: "https://jira.example/rest/api/2/issue/7",
    fields: { summary: "VPN drops", priority: { name: "Highest" }, status: { statusCategory: { key: category } } },
  },
});
const workflow = (conclusion) => ({
  action: "completed",
  repository: { full_name: "shop/web" },
  workflow: { name: "deploy" },
  workflow_run: { name: "", workflow_id: 5, head_branch: "main", conclusion },
});
const slack = (more) => ({
  type: "event_callback",
  event: { type: "app_mention", channel: "C1", ts: "1.5", text: "<@U0> is a &lt; b?", ...more },
});
const adf = { type: "doc", content: [{ type: "paragraph", content: [{ type: "text", text: "Twice an hour" }] }] };

// The source, the payload, and its alerts as "key | status | severity | title".
const ALERTS = [
  ["generic", { AlertId: 4, Title: "Disk", Severity: "High", Status: "Resolved" }, "4 | resolved | high | Disk"],
  ["generic", { id: 4, title: "\u001b[31mDisk\u001b[0m\0", severity: "non-critical" }, "4 | firing | unknown | Disk"],
  ["generic", { id: 4, summary: " Disk\r\nfull ", level: "WARN" }, "4 | firing | medium | Disk full"],
  ["generic", { type: "job.failed", data: { id: "j", state: "OK" } }, "j | resolved | unknown | job.failed"],
  [
    "alertmanager",
    {
      status: "firing",
      commonLabels: { severity: "page" },
      alerts: [
        {
          fingerprint: "a",
          startsAt: "2026-01-01T01:00:00.123456789+01:00",
          labels: { alertname: "A" },
          annotations: null,
        },
        { fingerprint: "b", status: "resolved", annotations: { summary: "B is slow" } },
      ],
    },
    "a@2026-01-01T00:00:00.123Z | firing | critical | A",
    "b | resolved | critical | B is slow",
  ],
  ["grafana", { alerts: [{ fingerprint: "g", labels: { alertname: "Lag" } }] }, "g | firing | unknown | Lag"],
  [
    "grafana",
    { ruleId: 3, ruleName: "Lag", state: "alerting", tags: { severity: "low" } },
    "rule:1:3 | firing | low | Lag",
  ],
  ["grafana", { ruleId: 3, ruleName: "Lag", state: "ok", tags: null }, "rule:1:3 | resolved | unknown | Lag"],
  ["pagerduty", pagerduty("incident.triggered"), "Q1 | firing | high | Checkout is down"],
  [
    "pagerduty",
    pagerduty("incident.priority_updated", { priority: { summary: "P1" } }),
    "Q1 | firing | critical | Checkout is down",
  ],
  ["pagerduty", pagerduty("incident.resolved"), "Q1 | resolved | high | Checkout is down"],
  [
    "pagerduty",
    { messages: [{ event: "incident.trigger", incident: { id: "Q2", title: "Old", urgency: "low" } }] },
    "Q2 | firing | low | Old",
  ],
  [
    "sentry",
    { action: "created", data: { issue: { id: "9", title: "Boom", level: "fatal" } } },
    "issue:9 | firing | critical | Boom",
  ],
  [
    "sentry",
    { action: "resolved", data: { issue: { id: "9", title: "Boom" } } },
    "issue:9 | resolved | unknown | Boom",
  ],
  [
    "sentry",
    { action: "triggered", data: { event: { issue_id: 9, title: "Boom", tags: [["level", "warning"]] } } },
    "issue:9 | firing | medium | Boom",
  ],
  [
    "sentry",
    { action: "warning", data: { metric_alert: { id: 2, title: "Errors" } } },
    "metric:2 | firing | medium | Errors",
  ],
  ["sentry", { id: "9", level: "error", message: "", event: { title: "Boom" } }, "issue:9 | firing | high | Boom"],
  [
    "github",
    {
      action: "opened",
      issue: { id: 1, title: "Bug", body: null, labels: [{ name: "low" }, { name: "priority: P1" }] },
    },
    ":issue:1 | firing | critical | Bug",
  ],
  ["github", { action: "closed", issue: { id: 1, title: "Bug" } }, ":issue:1 | resolved | unknown | Bug"],
  ["github", workflow("failure"), "shop/web:workflow:5::main | firing | unknown | Workflow deploy failed on main"],
  ["github", workflow("success"), "shop/web:workflow:5::main | resolved | unknown | Workflow deploy passed on main"],
  [
    "github",
    {
      action: "created",
      alert: { number: 3, dependency: {}, security_advisory: { summary: "ReDoS", severity: "moderate" } },
    },
    ":dependabot:3 | firing | medium | ReDoS",
  ],
  [
    "github",
    { action: "resolved", alert: { number: 3, secret_type: "npm_token" } },
    ":secret:3 | resolved | high | npm_token",
  ],
  ["jira", jira("jira:issue_created"), "7 | firing | critical | VPN drops"],
  [
    "jira",
    jira("jira:issue_updated", [{ field: "priority", fromString: "Low", toString: "Highest" }]),
    "7 | firing | critical | VPN drops",
  ],
  [
    "jira",
    jira("jira:issue_updated", [{ field: "resolution", fromString: "Done" }]),
    "7 | firing | critical | VPN drops",
  ],
  ["jira", jira("jira:issue_updated", [], "done"), "7 | resolved | critical | VPN drops"],
  ["slack", slack({}), "C1:1.5 | firing | unknown | is a < b?"],
  ["slack", slack({ type: "message", thread_ts: "1.0", text: "And now?" }), "C1:1.0 | firing | unknown | And now?"],
];

test.for(ALERTS)("%s payload %# becomes alerts", ([source, payload, ...expected]) => {
  const { alerts } = read(source, payload);
  expect(alerts.map(({ key, status, severity, title }) => [key, status, severity, title].join(" | "))).toEqual(
    expected,
  );
});

test.for([
  ["alertmanager", { alerts: null }],
  ["grafana", { ruleId: 3, state: "paused" }],
  ["pagerduty", pagerduty("pagey.ping")],
  ["pagerduty", pagerduty("incident.acknowledged")],
  ["pagerduty", pagerduty("incident.annotated")],
  ["sentry", { action: "assigned", data: { issue: { id: "9" } } }],
  ["sentry", { action: "created", data: { installation: {} } }],
  ["github", { zen: "Be brief." }],
  ["github", { action: "created", comment: {}, issue: { id: 1 } }],
  ["github", workflow("cancelled")],
  ["jira", jira("comment_created")],
  ["jira", jira("jira:issue_updated", [{ field: "priority", fromString: "High", toString: "Low" }])],
  ["slack", slack({ bot_id: "B1" })],
  ["slack", slack({ type: "message", subtype: "message_changed" })],
])("%s payload %# is ignored", ([source, payload]) => {
  expect(read(source, payload).kind).toBe("ignored");
});

test.for(Object.keys(SENDERS).filter((source) => source !== "generic"))(
  "%s names what a stranger's payload lacks",
  (source) => {
    expect(read(source, { hello: 1 })).toEqual({ kind: "unreadable", reason: expect.stringContaining("it has no") });
  },
);

describe("details", () => {
  test.for([
    [1772359200, "2026-03-01T10:00:00.000Z"],
    ["1772359200000000000", "2026-03-01T10:00:00.000Z"],
    ["2026-03-01 11:00:00 +0100 CET", "2026-03-01T10:00:00.000Z"],
    ["Sun, 01 Mar 2026 10:00:00 GMT", "2026-03-01T10:00:00.000Z"],
    ["01/03/2026 10:00", null],
  ])("the time %j reads as %s", ([time, at]) => {
    expect(read("generic", { time }, { fields: { at: "time" } }).alerts[0].at).toBe(at);
  });

  test("an Alertmanager alert with no fingerprint is known by its labels, in any order", () => {
    const keyOf = (labels) => read("alertmanager", { alerts: [{ labels }] }).alerts[0].key;
    expect(keyOf({ a: "1", b: "2" })).toBe(keyOf({ b: "2", a: "1" }));
    expect(keyOf({ a: "1", b: "2" })).not.toBe(keyOf({ a: "1", b: "3" }));
  });

  test("a long id is the same alert with a needless decimal point", () => {
    expect(read("generic", parseJson('{"id": 9007199254740993123.0}')).alerts[0].key).toBe("9007199254740993123");
  });

  test("fields map any JSON", () => {
    const fields = {
      alerts: "hits",
      key: ["rule", "host.name"],
      title: "what",
      severity: "risk",
      labels: { host: "host.name" },
    };
    const payload = { hits: [{ rule: 12, host: { name: "db" }, what: "Odd login", risk: "HIGH" }] };
    expect(read("generic", payload, { fields }).alerts).toMatchObject([
      { key: "12/db", title: "Odd login", severity: "high", labels: { host: "db" } },
    ]);
  });

  test("a Jira issue gives its link, and its description as text", () => {
    const { issue } = jira("");
    expect(read("jira", { ...issue, fields: { description: adf } }).alerts).toMatchObject([
      { url: "https://jira.example/browse/OPS-1", description: "Twice an hour" },
    ]);
  });

  test.for(
    Object.entries({
      critical: ["CRITICAL", " Sev 1 ", "SEV-0", "1", "Blocker"],
      high: ["P2 - High", "severity/2", "Error", "Ｈｉｇｈ"],
      unknown: ["", "bug", "p10", "constructor"],
    }),
  )("severity %s has many spellings", ([severity, spellings]) =>
    expect(spellings.map(readSeverity)).toEqual(spellings.map(() => severity)),
  );

  test("whichever parts of a payload are null, missing or of another type, its alerts have a key and a title", async () => {
    const property = fc.property(
      fc.constantFrom(...ALERTS),
      fc.array(fc.nat(30), { minLength: 40, maxLength: 40 }),
      ([source, payload], dice) => {
        let rolls = 0;
        const spoil = (value) => {
          const roll = dice[rolls++];
          if (roll < 6) return [null, undefined, [], {}, "", 1e300][roll];
          if (Array.isArray(value)) return value.map(spoil);
          if (typeof value !== "object" || value === null) return value;
          return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, spoil(member)]));
        };
        const { alerts = [] } = read(source, JSON.parse(JSON.stringify(spoil(payload) ?? null)));
        expect(alerts.filter(({ key, title }) => !key || !title || /undefined|\[object/.test(key + title))).toEqual([]);
      },
    );
    await fc.assert(property, { seed: 20261225, numRuns: 3_000 });
  });
});
