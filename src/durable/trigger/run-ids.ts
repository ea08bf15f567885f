// A triggered run's id names its trigger and its incident, so that it can be asked about before the run exists.
import { digest } from "../../agent/values/text.ts";
import { randomHex } from "../../hashes.ts";

export function newRunKey(incident: number): string {
  return incident.toString(16).padStart(8, "0") + randomHex(8);
}

export function runIdOf(trigger: string, runKey: string): string {
  return `run_${digest(trigger).slice(0, 8)}${runKey}`;
}

/** `undefined` for an id that no trigger made. */
export function readRunId(id: string): { runKey: string; incident: number } | undefined {
  const runKey = /^run_[0-9a-f]{8}([0-9a-f]{24})$/.exec(id)?.[1];
  return runKey === undefined ? undefined : { runKey, incident: Number.parseInt(runKey.slice(0, 8), 16) };
}
