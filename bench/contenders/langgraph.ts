// LangGraph.js as its guides build an agent: a model node, the prebuilt ToolNode and a checkpointer.
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ChatOpenAI } from "@langchain/openai";
import { listen, sendJson } from "../rig/listen.ts";
import type { Job } from "../rig/shapes.ts";

const checkpointer = SqliteSaver.fromConnString(process.argv[2] as string);

function compile(job: Job): (user: string) => Promise<unknown> {
  const tools = job.tools.map(({ name, description, parameters, url }) => {
    const call = async (args: unknown): Promise<string> => {
      return (await fetch(url, { method: "POST", body: JSON.stringify(args) })).text();
    };
    return tool(call, { name, description, schema: parameters as { type: "object" } });
  });
  const configuration = { baseURL: job.modelUrl };
  const model = new ChatOpenAI({ model: job.model, apiKey: "none", configuration }).bindTools(tools);
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({
      messages: [await model.invoke([{ role: "system", content: job.system }, ...messages])],
    }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer });
  return async (user) => {
    const { messages } = await graph.invoke(
      { messages: [{ role: "user", content: user }] },
      { configurable: { thread_id: crypto.randomUUID() }, durability: "sync", recursionLimit: 1_000 },
    );
    return messages.at(-1)?.content;
  };
}

/** A graph is compiled once, in its first run, which is never timed. */
const graphs = new Map<string, ReturnType<typeof compile>>();

const { origin } = await listen(async (_path, body, response) => {
  const job: Job = JSON.parse(body);
  const run = graphs.get(job.model) ?? compile(job);
  graphs.set(job.model, run);
  sendJson(response, 200, await run(job.user));
});
process.on("disconnect", () => process.exit());
process.send?.(origin);
