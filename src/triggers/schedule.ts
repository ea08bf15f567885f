import { Cron } from "croner";
import type { Fault } from "../agent/values/faults.ts";

export interface Schedule {
  cron: string;
  timezone: string;
}

/** A fixed time that the clocks skip fires when they jump, and one that they repeat fires the first time round. */
export function nextFiring({ cron, timezone }: Schedule, after: number): number | undefined {
  return new Cron(cron, { timezone }).nextRun(new Date(after))?.getTime();
}

export function scheduleFaults(schedule: Schedule, now: number): Fault[] {
  try {
    new Intl.DateTimeFormat("en", { timeZone: schedule.timezone });
  } catch {
    return [{ field: "timezone", message: "is not a time zone", fix: "Use an IANA name such as Europe/Berlin." }];
  }
  const fault = (message: string): Fault[] => [
    { field: "cron", message, fix: 'Give the minute, hour, day, month and weekday, as in "30 9 * * MON-FRI".' },
  ];
  // The library would read a date as a schedule that fires once.
  if (schedule.cron.includes(":")) return fault("is not a cron expression");
  try {
    return nextFiring(schedule, now) === undefined ? fault("never fires") : [];
  } catch (error) {
    return fault(`is not a cron expression (${(error as Error).message.replace(/^CronPattern: /, "")})`);
  }
}
