import { createHash } from "node:crypto";
import type { AgentInput } from "../../src/agent/config/agent.ts";
import type { JsonObject } from "../../src/agent/values/json.ts";
import { requestTokens, type WireMessage, type WireRequest, writtenTokens } from "./tokens.ts";

export type Call = [name: string, args: JsonObject];
/** An answer in text, or the calls of one turn. */
export type Reply = string | Call[];

/** The systems behind the tools, fresh for each run. */
export interface World {
  call(tool: string, args: JsonObject): unknown;
  /** Equal for two runs that left the same state. */
  outcome?(): string;
}

export interface Workload {
  agent: AgentInput;
  task: string;
  input?: JsonObject;
  world(): World;
  toolMs?(tool: string, args: JsonObject): number;
}

/** `turn` counts from 0. */
export type Script = (request: WireRequest, turn: number) => Reply;

/** From 100 to 800, fixed by a hash of the name so that nobody chose it. */
export function usualToolMs(tool: string): number {
  return 100 + (createHash("sha256").update(tool).digest().readUInt32BE() % 701);
}

export function inOrder(replies: Reply[]): Script {
  return (_request, turn) => {
    const reply = replies[turn];
    if (reply === undefined) throw new Error(`The script has no reply for model call ${turn + 1}.`);
    return reply;
  };
}

/** One run as the model and the tools see it. */
export class Scene {
  readonly exchanges: { request: WireRequest; reply: WireMessage }[] = [];
  readonly toolCalls: string[] = [];
  readonly faults: string[] = [];
  /** Resolves once the model has sent an answer in text, or something has gone wrong. */
  readonly over = Promise.withResolvers<void>();
  readonly world: World;
  readonly workload: Workload;
  readonly script: Script;
  /** Whether the model and the tools take their time. */
  readonly paced: boolean;

  constructor(workload: Workload, script: Script, paced: boolean) {
    this.workload = workload;
    this.world = workload.world();
    this.script = script;
    this.paced = paced;
  }

  /** Input and output. Counted after the run, so that counting takes none of its time. */
  tokens(): number {
    return this.exchanges.reduce((sum, { request, reply }) => sum + requestTokens(request) + writtenTokens(reply), 0);
  }
}
