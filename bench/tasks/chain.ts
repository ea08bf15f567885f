// The plainest reactive run: each step is one model call and one tool call.
import { inOrder, type Reply, type Script, type Workload } from "../rig/scene.ts";
import { readTool } from "./task.ts";

export const CHAIN_ANSWER = "That was the last record.";

export const chain: Workload = {
  agent: {
    instructions: "You read records. Each names the next.",
    planning: { mode: "never" },
    budget: { turns: 200, tool_calls: 200, tokens: 10_000_000 },
    tools: [readTool("get_record", "Get a record.", { id: "The record's number" }, "{id, title, next}")],
  },
  task: "Follow the records from number 1.",
  world: () => ({ call: (_tool, { id }) => ({ id, title: `Record ${id}`, next: String(Number(id) + 1) }) }),
};

export function chainScript(steps: number): Script {
  const turns = Array.from({ length: steps }, (_, index): Reply => [["get_record", { id: String(index + 1) }]]);
  return inOrder([...turns, CHAIN_ANSWER]);
}
