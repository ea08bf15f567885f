import type { Json } from "../agent/values/json.ts";
import { digest } from "../agent/values/text.ts";
import type { Alert } from "./alert.ts";
import type { HookTrigger } from "./definition.ts";
import type { Refusal, Signed } from "./signatures.ts";

/** A Slack button press on one of a run's requests. */
export interface Press {
  runId: string;
  requestId: string;
  action: "approve" | "reject";
  user: string;
  userName?: string;
  responseUrl?: string;
}

/** What a genuine payload amounts to. `id` is the same for its redeliveries, where the sender gives one. */
export type Reading =
  | { kind: "alerts"; alerts: Alert[]; id?: string }
  | { kind: "ignored"; reason: string; challenge?: string }
  | { kind: "unreadable"; reason: string }
  | { kind: "press"; press: Press };

export interface Sender {
  verify(signed: Signed, trigger: HookTrigger): Promise<Refusal>;
  /** Never throws, whatever the payload. */
  read(payload: Json, headers: Headers, trigger: HookTrigger): Reading;
}

export function ignored(reason: string): Reading {
  return { kind: "ignored", reason };
}

export function unreadable(sender: string, lacks: string): Reading {
  return { kind: "unreadable", reason: `This is not a payload from ${sender}: it has no ${lacks}.` };
}

/** A sender that gives one id to two different payloads has sent two deliveries, and neither may be lost. */
export function found(alerts: Alert[], id?: string | null): Reading {
  if (alerts.length === 0) return ignored("The payload holds no alerts.");
  return { kind: "alerts", alerts, id: id ? `${id.slice(0, 200)}:${digest(JSON.stringify(alerts))}` : undefined };
}
