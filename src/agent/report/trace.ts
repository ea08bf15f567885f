// A log as OpenTelemetry spans under the GenAI conventions, in OTLP's JSON. No prompt, argument or output is in them.
import { chooseModel } from "../config/choose-model.ts";
import type { RunEvent } from "../log/events.ts";
import type { RunState } from "../log/state.ts";
import { digest } from "../values/text.ts";
import { forkSeq, type Log } from "./history.ts";

type Attributes = Record<string, string | number | boolean | null | undefined>;

/** Something with a beginning and an end in the log. */
interface Activity {
  name: string;
  kind: number;
  step?: string;
  attributes: Attributes;
}

const KIND = { internal: 1, client: 3 };
const STATUS_ERROR = 2;

export function traceIdOf(runId: string): string {
  return digest(`trace ${runId}`) + digest(runId);
}

export function otlpAttributes(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]): object[] => {
    if (value === null || value === undefined) return [];
    if (typeof value === "string") return [{ key, value: { stringValue: value } }];
    if (typeof value === "boolean") return [{ key, value: { boolValue: value } }];
    return [{ key, value: Number.isInteger(value) ? { intValue: `${value}` } : { doubleValue: value } }];
  });
}

function opening(state: RunState, { type, data }: RunEvent): [key: string, activity: Activity] | undefined {
  const operation = (name: string, subject: string, kind: number, attributes: Attributes, step?: string): Activity => {
    return { name: `${name} ${subject}`, kind, step, attributes: { "gen_ai.operation.name": name, ...attributes } };
  };
  switch (type) {
    case "run.created":
      return [
        "run",
        operation("invoke_agent", data.agent, KIND.internal, {
          "gen_ai.provider.name": "openai",
          "gen_ai.agent.name": data.agent,
          "gen_ai.agent.version": `${data.agent_version}`,
          "gen_ai.request.model": chooseModel(state.agent, data.defaults, "executor")?.name,
          "waymark.dry_run": data.dry_run,
        }),
      ];
    case "model.started": {
      const attributes = {
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": data.model,
        "gen_ai.request.max_tokens": data.reserved.output,
        "waymark.purpose": data.purpose,
      };
      return [`turn ${data.turn}`, operation("chat", data.model, KIND.client, attributes, data.step)];
    }
    case "tool.started": {
      const attributes = {
        "gen_ai.tool.name": data.tool,
        "gen_ai.tool.call.id": data.call_id,
        "gen_ai.tool.type": "function",
        "waymark.effect": data.effect,
        "waymark.attempt": data.attempt,
      };
      return [`call ${data.call_id}`, operation("execute_tool", data.tool, KIND.internal, attributes, data.step)];
    }
    case "step.started":
      return [`step ${data.step}`, { name: `step ${data.step}`, kind: KIND.internal, attributes: {} }];
    case "request.opened":
      return [`request ${data.id}`, { name: `wait ${data.kind}`, kind: KIND.internal, attributes: {} }];
    default:
      return undefined;
  }
}

function closings({ type, data }: RunEvent): [key: string, attributes: Attributes][] {
  const tokens = (input: number, output: number): Attributes => {
    return { "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output };
  };
  switch (type) {
    case "run.finished": {
      const { status, result, error, usage } = data;
      const ending = { "waymark.status": status, "waymark.outcome": result?.outcome, "error.type": error?.code };
      return [["run", { ...tokens(usage.input_tokens, usage.output_tokens), ...ending }]];
    }
    case "model.finished":
      return [
        [`turn ${data.turn}`, { ...tokens(data.usage.input, data.usage.output), "error.type": data.error?.code }],
      ];
    case "tool.finished":
      return [[`call ${data.call_id}`, { "waymark.status": data.status, "error.type": data.error?.code }]];
    case "step.finished": {
      const error = data.status === "failed" ? "step_failed" : undefined;
      return [[`step ${data.step}`, { "waymark.status": data.status, "error.type": error }]];
    }
    case "plan.revised":
      return data.diff.obsolete.map(({ id }) => [`step ${id}`, { "waymark.status": "obsolete" }]);
    case "request.resolved":
      return [[`request ${data.request_id}`, { "waymark.action": data.action }]];
    default:
      return [];
  }
}

/** The spans that end after `afterSeq`. Their ids come from the log, so sending them again adds nothing new. */
export function spansOf(state: RunState, log: Log, afterSeq: number): object[] {
  const { id, thread_id } = state.run;
  const forked = forkSeq(log);
  const traceId = traceIdOf(id);
  const spanId = (seq: number): string => digest(`${seq} ${id}`);
  const nanoseconds = (at: string): string => `${Date.parse(at)}000000`;
  const open = new Map<string, Activity & { seq: number; at: string; parent?: number }>();
  const spans: object[] = [];
  for (const event of log) {
    const { seq, at } = event;
    // What a fork copied is in its parent's trace.
    if (seq > 1 && seq <= forked) continue;
    const [key, activity] = opening(state, event) ?? [];
    if (key && activity) {
      const parent = seq === 1 ? undefined : (open.get(`step ${activity.step ?? ""}`)?.seq ?? 1);
      open.set(key, { ...activity, seq, at, parent });
    }
    const unclosed = event.type === "run.finished" ? [...open.keys()] : [];
    for (const [closed, ending] of [...closings(event), ...unclosed.map((each): [string, Attributes] => [each, {}])]) {
      const started = open.get(closed);
      open.delete(closed);
      if (!started || seq <= afterSeq) continue;
      const attributes = {
        ...started.attributes,
        ...ending,
        "gen_ai.conversation.id": thread_id,
        "waymark.run_id": id,
      };
      spans.push({
        traceId,
        spanId: spanId(started.seq),
        parentSpanId: started.parent && spanId(started.parent),
        name: started.name,
        kind: started.kind,
        startTimeUnixNano: nanoseconds(started.at),
        endTimeUnixNano: nanoseconds(at),
        attributes: otlpAttributes(attributes),
        ...(ending["error.type"] && { status: { code: STATUS_ERROR } }),
      });
    }
  }
  return spans;
}
