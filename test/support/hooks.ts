// Triggers, and small payloads to send them.
import type { Api } from "./api.ts";

export const SECRET = "hook-secret";
export const BEARER = { authorization: `Bearer ${SECRET}` };

/** An agent whose every run follows these steps, with no model. */
export const following = (steps: object[], more: object = {}) => ({
  runbooks: { only: { steps, answer: "Done." } },
  planning: { checkpoint: "on_surprise", rules: [{ runbook: "only" }] },
  ...more,
});

/** Its runs stay live, waiting for an approval. */
export const waitingAgent = (more: object = {}) =>
  following([{ id: "fix", tool: "fix", args: { host: "web-1" } }], { tools: [{ name: "fix" }], ...more });

export async function makeTrigger(api: Api, definition: object = {}, agentDefinition: object = waitingAgent()) {
  const name = `trigger-${crypto.randomUUID().slice(0, 8)}`;
  const agent = await api.agent(agentDefinition);
  const body = { agent, ...("cron" in definition ? {} : { source: "generic", secret: SECRET }), ...definition };
  const path = `/v1/triggers/${name}`;
  const hook = `/v1/hooks/${name}`;
  return {
    name,
    agent,
    path,
    saved: await api.ok("PUT", path, body),
    change: (more: object) => api.ok("PUT", path, { ...body, ...more }),
    read: () => api.ok("GET", path),
    deliveries: async () => (await api.ok("GET", `${path}/deliveries`)).data,
    post: (payload: unknown, headers: Record<string, string> = BEARER) =>
      api.as(null).call("POST", hook, payload, headers),
    /** A delivery that has to be accepted. */
    send: (payload: unknown, headers: Record<string, string> = BEARER) =>
      api.as(null).ok("POST", hook, payload, headers),
  };
}

export const runOf = (delivery, index = 0) => ({ id: delivery.runs[index] });

export const promAlert = (name: string, labels: object = {}, more: object = {}) => ({
  status: "firing",
  labels: { alertname: name, severity: "warning", ...labels },
  annotations: { summary: `${name} on the shop` },
  startsAt: "2026-03-01T10:00:00Z",
  endsAt: "0001-01-01T00:00:00Z",
  ...more,
});

export const promGroup = (...alerts: object[]) => ({ version: "4", groupKey: "{}:{}", status: "firing", alerts });
