// A hook names its runs before they exist. Until one does, its trigger answers for it.
import { database } from "../../db/database.ts";
import { listTriggers } from "../../db/triggers.ts";
import type { Viewer } from "../../durable/run/run.ts";
import { readRunId, runIdOf } from "../../durable/trigger/run-ids.ts";
import { triggerStub } from "../../durable/trigger/trigger.ts";
import type { Env } from "../../env.ts";
import { Problem, unwrap } from "../../problems.ts";

/** Does `work` on a run. If the run is about to start this waits for it, and if it is queued this says why. */
export async function onceStarted<T>(env: Env, viewer: Viewer, id: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isMissing = error instanceof Problem && error.problem.code === "not_found" && error.problem.field === "id";
    const runKey = readRunId(id)?.runKey;
    if (!isMissing || runKey === undefined || viewer.thread !== undefined) throw error;
    for (const { name, agent } of await listTriggers(database(env))) {
      if (runIdOf(name, runKey) !== id || !(viewer.agents?.includes(agent) ?? true)) continue;
      await unwrap(triggerStub(env, name).awaitStart(id));
    }
    return work();
  }
}
