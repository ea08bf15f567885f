import * as z from "zod";
import type { Agent } from "../config/agent.ts";
import { planSchema } from "../plan/schema.ts";

/** All that learning may alter in an agent. Tools, approval and budgets are out of its reach. */
export const changeSchema = z.union([
  z.object({ guidance: z.string() }),
  z.object({ runbook: z.string(), plan: planSchema }),
]);

export type Change = z.infer<typeof changeSchema>;

export function withChange(agent: Agent, change: Change): Agent {
  if ("guidance" in change) return { ...agent, planning: { ...agent.planning, guidance: change.guidance } };
  return { ...agent, runbooks: { ...agent.runbooks, [change.runbook]: change.plan } };
}
