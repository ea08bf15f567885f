import type { Agent } from "../config/agent.ts";
import type { ToolConfig } from "../config/tool.ts";
import type { Health, Signal } from "../health/filter.ts";
import type { Dependencies } from "../plan/graph.ts";
import type { PlanStep, StepStatus } from "../plan/schema.ts";
import type { AssistantMessage, FunctionCall, Message } from "../ports.ts";
import type { Json, JsonObject } from "../values/json.ts";
import type {
  CallResult,
  CheckpointTrigger,
  EventData,
  PlanDiff,
  Purpose,
  Routing,
  RunCreated,
  RunError,
  RunRequest,
  SentWrite,
  Usage,
} from "./events.ts";

/** One use of a tool, over all of its attempts. */
export interface Call {
  id: string;
  tool: string;
  args: JsonObject;
  fingerprint: string;
  write: boolean;
  status: "queued" | "running" | CallResult;
  createdSeq: number;
  attempts: number;
  /** Attempts that a restart of the runtime cut short. They say nothing about the tool. */
  interruptions?: number;
  step?: string;
  /** Set when a model asked for the call: where its result goes. */
  origin?: { conversation: Conversation; slot: Slot };
  /** Set, to the planning turn, while a read that started early belongs to no step. */
  early?: number;
  /** Why the model's arguments could not be read. */
  malformed?: string;
  idempotencyKey?: string;
  retryAt?: number;
  /** An earlier attempt may have acted. */
  uncertain?: boolean;
  /** The open request that it waits on. */
  request?: string;
  /** The request whose approval covers it. */
  approval?: string;
  /** It has passed the approval and repeat checks, so a retry need not. */
  cleared?: boolean;
  repeatApproved?: boolean;
  edited?: boolean;
  output?: Json;
  /** The output as the model reads it. */
  text?: string;
  error?: RunError;
  /** A digest of the output without its volatile parts, and what the call showed of the run's health. */
  gist?: string;
  signal?: Signal;
}

export interface StepState {
  step: PlanStep;
  dependencies: Dependencies;
  status: StepStatus;
  reason?: string;
  output?: Json;
  calls: Call[];
  items?: (Call | null)[];
  surprised?: boolean;
  /** A revision dealt with this step's failure. */
  superseded?: boolean;
}

export interface PlanState {
  version: number;
  source: EventData["plan.created"]["source"];
  /** The turn that wrote it, whose early reads its steps may take over. */
  turn?: number;
  /** In the plan's order. */
  steps: Map<string, StepState>;
  answer?: Json;
  /** Revisions by the model, which `max_revisions` caps. */
  revisions: number;
  diff?: PlanDiff;
  /** The reason, once the plan is given up. */
  abandoned?: string;
}

export interface Entry {
  message: Message;
  tokens: number;
}

/** The place in a transcript for one function call's result. */
export interface Slot extends Entry {
  asked: FunctionCall;
  filled: boolean;
  call?: Call;
  request?: string;
}

/** A model's reply that the run has not finished dealing with. */
export interface Reply {
  turn: number;
  /** The model had seen the log up to here. */
  seenSeq: number;
  message: AssistantMessage;
  truncated: boolean;
  slots: Slot[];
  faulted?: boolean;
}

/** Model calls that share a transcript. The run has one of its own at a time, and one for each running goal step. */
export interface Conversation {
  purpose: Purpose;
  step?: string;
  trigger?: CheckpointTrigger;
  openedSeq: number;
  entries: (Entry | Slot)[];
  /** Messages that came while the model was writing. They join the transcript after its reply. */
  inbox: Entry[];
  busy: boolean;
  reply?: Reply;
  /** Failed attempts since the last reply, on the present model. */
  failures: number;
  error?: RunError;
  retryAt?: number;
  onFallback: boolean;
  /** Unusable replies in a row. */
  faults: number;
  evidenceQueried: boolean;
  compactedUpto: number;
  /** How many times excerpts have been halved to fit the context. */
  squeeze: number;
  health: Health;
}

export interface Turn {
  conversation: Conversation;
  startedSeq: number;
  model: string;
  reserved: EventData["model.started"]["reserved"];
}

/** An approval of one step's calls. It is spent when the step starts. */
export interface Grant {
  request: string;
  fingerprints: Set<string>;
  /** Also covers values that the approver could not see yet. */
  open: boolean;
}

/** Something that a person said during the run. */
export interface Note {
  seq: number;
  text: string;
  /** A reply that the model wrote without seeing it is out of date. */
  interrupts: boolean;
}

export interface RunState {
  run: RunCreated;
  agent: Agent;
  tools: Map<string, ToolConfig>;
  seq: number;
  createdAt: number;
  updatedAt: number;
  routing?: Routing;
  plan?: PlanState;
  /** `seconds` counts up to `updatedAt`. */
  usage: Usage;

  calls: Map<string, Call>;
  /** Calls without a final result, oldest first. */
  openCalls: Set<Call>;
  /** Calls by fingerprint. It lives outside the transcripts, so compaction hides no repeat. */
  ledger: Map<string, Call[]>;
  inherited: Map<string, SentWrite>;
  outputsSeen: Set<string>;
  lastWriteSeq: number;

  /** By goal step; the run's own is under `undefined`. */
  conversations: Map<string | undefined, Conversation>;
  /** Model calls in flight. */
  turns: Map<number, Turn>;
  notes: Note[];
  questions: number;
  assumptions: string[];

  requests: Map<string, RunRequest>;
  requestIds: Set<string>;
  grants: Map<string, Grant>;
  approvedVersion?: number;
  rejections: number;
  /** A person rejected the plan with these words, and a new one is due. */
  feedback?: string;

  /** Finished steps whose checkpoint is not answered yet. */
  unchecked: { step: string; seq: number; surprise?: string }[];
  lastReadSeq: number;
  /** The model has judged the plan knowing the log up to here. */
  lookedSeq: number;
  /** A checkpoint has taken account of the messages up to here. */
  heardSeq: number;

  stopping?: EventData["run.stopping"];
  ending?: EventData["run.finished"];
}

export type RunStatus = "running" | "waiting" | EventData["run.finished"]["status"];

/** A run waits when a request is open and nothing else is under way. */
export function statusOf(state: RunState): RunStatus {
  if (state.ending) return state.ending.status;
  if (state.requests.size === 0 || state.turns.size > 0) return "running";
  // Under `approval: plan` a retry, too, waits for the plan's approval.
  const held = activePlan(state) !== undefined && awaitsPlanApproval(state);
  for (const call of state.openCalls) {
    if (!call.request && (call.status === "running" || (call.retryAt !== undefined && !held))) return "running";
  }
  for (const conversation of state.conversations.values()) {
    if (conversation.retryAt !== undefined) return "running";
  }
  return "waiting";
}

export function activePlan(state: RunState): PlanState | undefined {
  return state.plan?.abandoned === undefined ? state.plan : undefined;
}

/** Under `approval: plan`, no tool runs until the plan as it now stands is approved. */
export function awaitsPlanApproval(state: RunState): boolean {
  if (state.agent.approval !== "plan" || state.run.dry_run) return false;
  const plan = activePlan(state);
  return plan ? state.approvedVersion !== plan.version : state.approvedVersion === undefined;
}

export function isFinished({ status }: StepState): boolean {
  return status !== "pending" && status !== "running";
}

export function isSlot(entry: Entry | Slot): entry is Slot {
  return "asked" in entry;
}

/** For what the log guarantees. A miss is a bug, and must not be worked around. */
export function must<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`The log is inconsistent: there is no ${what}`);
  return value;
}
