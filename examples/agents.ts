import type { AgentInput } from "../src/agent/config/agent.ts";
import lookup from "./agents/lookup.json" with { type: "json" };
import offboarding from "./agents/offboarding.json" with { type: "json" };
import refund from "./agents/refund.json" with { type: "json" };
import triage from "./agents/triage.json" with { type: "json" };

const AGENTS = { triage, lookup, offboarding, refund };
const PLACEHOLDER_URL = "https://company.example";

/** New copies of the example agents by name, with their tools pointed at a running practice company. */
export function exampleAgents(companyUrl: string): Record<keyof typeof AGENTS, AgentInput> {
  return JSON.parse(JSON.stringify(AGENTS).replaceAll(PLACEHOLDER_URL, new URL(companyUrl).origin));
}
