// The one server that plays the model and the tools for every contender. A request names its scene.
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentInput } from "../../src/agent/config/agent.ts";
import { messageOf } from "../../src/local/setup-error.ts";
import { listen, sendJson } from "./listen.ts";
import { type Reply, type Scene, usualToolMs } from "./scene.ts";
import { callFrameTokens, splitIntoTokens, type WireMessage, type WireRequest, writtenTokens } from "./tokens.ts";

const FIRST_TOKEN_MS = 400;
const TOKEN_MS = 10;

export interface Stage {
  modelUrl: string;
  scenes: Map<string, Scene>;
  toolUrl(scene: string, tool: string): string;
  /** The agent with its tools served by the named scene. */
  connect(scene: string, agent: AgentInput): AgentInput;
  close(): Promise<void>;
}

export async function startStage(): Promise<Stage> {
  const scenes = new Map<string, Scene>();
  const { origin, close } = await listen(async (path, text, response) => {
    const body = JSON.parse(text || "{}");
    const [, kind, name = "", tool = ""] = path.split("/");
    const scene = scenes.get(kind === "tools" ? name : body.model);
    if (!scene) throw new Error(`No scene is set for ${path}.`);
    try {
      if (kind !== "tools") return await answer(scene, body, text.length, response);
      scene.toolCalls.push(tool);
      const output = scene.world.call(tool, body);
      if (scene.paced) await sleep((scene.workload.toolMs ?? usualToolMs)(tool, body));
      sendJson(response, 200, output);
    } catch (error) {
      scene.faults.push(`${path}: ${messageOf(error)}`);
      scene.over.resolve();
      throw error;
    }
  });
  const toolUrl = (scene: string, tool: string): string => `${origin}/tools/${scene}/${tool}`;
  return {
    modelUrl: `${origin}/v1`,
    scenes,
    toolUrl,
    connect: (scene, agent) => ({
      ...agent,
      tools: agent.tools?.map((tool) => ({ ...tool, http: { method: "POST", url: toolUrl(scene, tool.name) } })),
    }),
    close,
  };
}

function toMessage(reply: Reply, turn: number): WireMessage {
  if (typeof reply === "string") return { role: "assistant", content: reply };
  const tool_calls = reply.map(([name, args], index) => ({
    id: `call_${turn}_${index}`,
    type: "function" as const,
    function: { name, arguments: JSON.stringify(args) },
  }));
  return { role: "assistant", content: null, tool_calls };
}

async function answer(scene: Scene, request: WireRequest, chars: number, response: ServerResponse): Promise<void> {
  const began = performance.now();
  const turn = scene.exchanges.length;
  const message = toMessage(scene.script(request, turn), turn);
  for (const { function: call } of message.tool_calls ?? []) {
    if (!request.tools?.some((tool) => tool.function.name === call.name))
      throw new Error(`${call.name} is not offered.`);
  }
  scene.exchanges.push({ request, reply: message });

  // Against the start of the reply, so that late timers do not add up.
  const untilToken = async (count: number): Promise<void> => {
    const wait = began + FIRST_TOKEN_MS + count * TOKEN_MS - performance.now();
    if (scene.paced && wait > 0) await sleep(wait);
  };
  // A rough figure for budgets. The published counts come from the tokenizer.
  const [input, output] = [Math.ceil(chars / 4), Math.ceil(JSON.stringify(message).length / 4)];
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  const ending = { index: 0, finish_reason: message.tool_calls ? "tool_calls" : "stop" };

  if (request.stream) {
    const send = (chunk: object): boolean => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    let written = 0;
    for (const [delta, tokens] of deltas(message, scene.paced)) {
      written += tokens;
      await untilToken(written);
      send({ choices: [{ index: 0, delta }] });
    }
    send({ choices: [{ ...ending, delta: {} }], usage });
    response.end("data: [DONE]\n\n");
  } else {
    if (scene.paced) await untilToken(writtenTokens(message));
    const choices = [{ ...ending, message }];
    sendJson(response, 200, { id: `reply_${turn}`, object: "chat.completion", model: request.model, choices, usage });
  }
  if (!message.tool_calls) scene.over.resolve();
}

function* deltas(message: WireMessage, paced: boolean): Generator<[delta: object, tokens: number]> {
  const split = paced ? splitIntoTokens : (text: string): string[] => [text];
  if (message.content) for (const content of split(message.content)) yield [{ content }, 1];
  for (const [index, call] of (message.tool_calls ?? []).entries()) {
    const opening = { index, ...call, function: { name: call.function.name, arguments: "" } };
    yield [{ tool_calls: [opening] }, paced ? callFrameTokens(call) : 0];
    for (const piece of split(call.function.arguments)) {
      yield [{ tool_calls: [{ index, function: { arguments: piece } }] }, 1];
    }
  }
}
