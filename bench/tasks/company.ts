// The example agents' tasks, on the practice company's own records.
import assert from "node:assert/strict";
import { exampleAgents } from "../../examples/agents.ts";
import { initialState } from "../../examples/company/state.ts";
import { ROUTES } from "../../examples/company/systems.ts";
import type { AgentInput } from "../../src/agent/config/agent.ts";
import { type Plan, planSchema } from "../../src/agent/plan/schema.ts";
import type { Call, Workload, World } from "../rig/scene.ts";
import type { Task } from "./task.ts";

const ORIGIN = "https://company.example";
const agents = exampleAgents(ORIGIN);

function onCompany(agent: AgentInput): Pick<Workload, "agent" | "world"> {
  const world = (): World => {
    const state = initialState();
    return {
      call(name, args) {
        const http = agent.tools?.find((tool) => tool.name === name)?.http;
        const handler = ROUTES[`${http?.method} ${http?.url.replace(ORIGIN, "")}`];
        assert.ok(handler, `The practice company has no route for ${name}.`);
        return structuredClone(handler(state, args));
      },
      // The wording of comments and messages is free.
      outcome: () => JSON.stringify(state, (key, value) => (key === "comments" || key === "text" ? undefined : value)),
    };
  };
  return { agent, world };
}

/** A runbook as a planner would write it: no titles, and no wait for an id where the input's email will do. */
function asPlanned({ steps, answer }: Plan): Plan {
  const text = JSON.stringify({ steps: steps.map(({ title: _title, ...step }) => step), answer });
  return JSON.parse(text.replaceAll("${user.id}", "${input.user}").replaceAll("${ticket.id}", "${input.ticket}"));
}

const login = planSchema.parse(agents.triage.runbooks?.login);
const alice = { user: "alice@example.com" };
const plannedLogin = asPlanned(login);
/** The planner states the long condition once, and hangs the other writes on its result. */
const suspended = { path: "suspend.status", equals: "suspended" };
const conditions: Record<string, Plan["steps"][number]["when"]> = {
  revoke: suspended,
  escalate: suspended,
  close: { path: "suspend.status", exists: false },
};

export const triage: Task = {
  name: "Triage",
  ...onCompany(agents.triage),
  task: "Triage this login alert.",
  input: { kind: "login", ...alice, ticket: "SEC-101" },
  turns: [
    [
      ["get_user", alice],
      ["get_ticket", { ticket: "SEC-101" }],
      ["list_logins", alice],
      ["list_endpoint_alerts", alice],
    ],
    [
      ["check_ip", { ip: "203.0.113.66" }],
      ["check_ip", { ip: "192.0.2.10" }],
    ],
    [
      ["suspend_user", alice],
      ["revoke_sessions", alice],
      [
        "update_ticket",
        {
          ticket: "SEC-101",
          status: "escalated",
          comment:
            "Hostile login: suspended alice@example.com and revoked its sessions. Logins came from 203.0.113.66 and " +
            "192.0.2.10, rated malicious and clean. Endpoint alerts: Browser cookies read by an unsigned program.",
        },
      ],
    ],
  ],
  answer: "alice@example.com: account suspended, 2 sessions revoked, ticket SEC-101 escalated.",
  plan: {
    ...plannedLogin,
    steps: plannedLogin.steps.map((step) => ({ ...step, when: conditions[step.id] ?? step.when })),
  },
  runbook: login,
};

const leaver = planSchema.parse(agents.offboarding.runbooks?.leaver);
const carol = { user: "carol@example.com" };
const forCarol = (...tools: string[]): Call[] => tools.map((tool) => [tool, carol]);
const forEach = (tool: string, key: string, values: string[]): Call[] => {
  return values.map((value) => [tool, { ...carol, [key]: value }]);
};

export const offboarding: Task = {
  name: "Offboarding",
  ...onCompany(agents.offboarding),
  task: "Offboard this leaver.",
  input: carol,
  turns: [
    forCarol("get_user", "get_employee", "list_groups", "list_cloud_accounts", "list_repositories", "list_devices"),
    [
      ...forCarol("suspend_user", "revoke_sessions"),
      ...forEach("remove_from_group", "group", ["staff", "engineering", "prod-admins"]),
      ...forEach("remove_cloud_access", "account", ["production", "staging"]),
      ...forEach("remove_repository_access", "repository", ["storefront", "payments"]),
      ["lock_device", { device: "laptop-carol" }],
      ["lock_device", { device: "phone-carol" }],
      ["forward_mail", { ...carol, to: "erin@example.com" }],
      ["transfer_files", { ...carol, to: "erin@example.com" }],
      ...forCarol(...["chat", "vpn", "vault", "crm", "oncall", "badge"].map((system) => `deactivate_${system}`)),
    ],
    [
      ["end_employment", carol],
      [
        "post_message",
        { channel: "it", text: "Carol Lindqvist has been offboarded. Mail and files went to erin@example.com." },
      ],
    ],
  ],
  answer:
    "Offboarded carol@example.com. Groups: 3, cloud accounts: 2, repositories: 2, devices locked: 2. " +
    "Their mail and 2 files went to erin@example.com.",
  plan: asPlanned(leaver),
  runbook: leaver,
};

export const lookup: Pick<Task, keyof Workload | "turns" | "answer"> = {
  ...onCompany(agents.lookup),
  task: "Who is the manager of carol@example.com?",
  turns: [forCarol("get_employee")],
  answer: "Carol's manager is erin@example.com.",
};
