// One agent loop, run bare and as a Cloudflare Workflow with a step for each model call and each tool call.
import { WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";
import OpenAI from "openai";
import type { Job } from "../rig/shapes.ts";

interface Env {
  AGENT: Workflow<Job>;
}

type Step = (name: string, work: () => Promise<string>) => Promise<string>;

async function loop(job: Job, step: Step): Promise<string> {
  const client = new OpenAI({ baseURL: job.modelUrl, apiKey: "none" });
  const tools = job.tools.map(({ url: _url, ...spec }) => ({ type: "function" as const, function: spec }));
  const messages: OpenAI.ChatCompletionMessageParam[] = [
    { role: "system", content: job.system },
    { role: "user", content: job.user },
  ];
  for (let turn = 0; ; turn++) {
    const reply: OpenAI.ChatCompletionMessage = JSON.parse(
      await step(`model ${turn}`, async () => {
        const { choices } = await client.chat.completions.create({ model: job.model, messages, tools });
        return JSON.stringify(choices[0]?.message);
      }),
    );
    const calls = (reply.tool_calls ?? []).filter((call) => call.type === "function");
    if (calls.length === 0) return reply.content ?? "";
    const results = calls.map(async ({ id, function: call }) => {
      const url = job.tools.find(({ name }) => name === call.name)?.url ?? "";
      const content = await step(id, async () => (await fetch(url, { method: "POST", body: call.arguments })).text());
      return { role: "tool" as const, tool_call_id: id, content };
    });
    messages.push(reply, ...(await Promise.all(results)));
  }
}

export class AgentWorkflow extends WorkflowEntrypoint<Env, Job> {
  override run({ payload }: WorkflowEvent<Job>, step: WorkflowStep): Promise<string> {
    return loop(payload, (name, work) => step.do(name, work));
  }
}

async function resultOf(instance: WorkflowInstance): Promise<Response> {
  for (;;) {
    const { status, output, error } = await instance.status();
    if (status === "complete") return Response.json(output);
    if (status === "errored") return Response.json(error, { status: 500 });
    await scheduler.wait(1);
  }
}

export default {
  async fetch(request, { AGENT }): Promise<Response> {
    const { pathname } = new URL(request.url);
    if (pathname === "/result") return resultOf(await AGENT.get(await request.json<string>()));
    const job = await request.json<Job>();
    if (pathname === "/start") return Response.json((await AGENT.create({ params: job })).id);
    return Response.json(await loop(job, (_name, work) => work()));
  },
} satisfies ExportedHandler<Env>;
