import type { AgentInput } from "../../src/agent/config/agent.ts";
import type { Plan } from "../../src/agent/plan/schema.ts";
import type { Call, Workload } from "../rig/scene.ts";

/** A task with what a competent model would write for it. Every way of doing it makes the same tool calls. */
export interface Task extends Workload {
  name: string;
  /** The reactive model's turns, each with every call that can be made by then. */
  turns: Call[][];
  answer: string;
  plan: Plan;
  runbook: Plan;
}

export function readTool(
  name: string,
  description: string,
  argument: Record<string, string>,
  returns: string,
): NonNullable<AgentInput["tools"]>[number] {
  const properties = Object.entries(argument).map(([key, note]) => [key, { type: "string", description: note }]);
  const parameters = { type: "object", properties: Object.fromEntries(properties), required: Object.keys(argument) };
  return { name, description, parameters, returns, effect: "read" };
}
