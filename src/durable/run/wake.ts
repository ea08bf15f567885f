import type { RunEvent } from "../../agent/log/events.ts";
import { type RunState, statusOf } from "../../agent/log/state.ts";
import { nextWake } from "../../agent/loop/decide.ts";
import type { Driver } from "./driver.ts";
import type { Follower } from "./follower.ts";

/** How long work in memory goes without an alarm that would pick it up after a crash. */
export const WATCHDOG_MS = 5_000;

export function expiryOf({ ending, agent, updatedAt }: RunState): number | undefined {
  return ending && agent.retention_days !== null ? updatedAt + Math.ceil(agent.retention_days * 86_400_000) : undefined;
}

/** The earliest of the watchdog, the loop's own timers, the next flush and the clean-up. */
export function alarmTime(
  driver: Driver,
  followers: Follower[],
  log: readonly RunEvent[],
  now: number,
): number | undefined {
  const { state } = driver;
  const times = [
    driver.yielded ? now : undefined,
    statusOf(state) === "running" ? now + WATCHDOG_MS : undefined,
    nextWake(state, driver.decidedAt),
    expiryOf(state),
    ...followers.map((follower) => (follower.pending ? now + WATCHDOG_MS : follower.dueAt(state, log))),
  ].filter((time) => time !== undefined);
  return times.length > 0 ? Math.min(...times) : undefined;
}
