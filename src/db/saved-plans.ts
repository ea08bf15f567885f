import { and, eq, or, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { discreditsPlan, planToSave } from "../agent/learning/reuse.ts";
import type { RunCreated } from "../agent/log/events.ts";
import type { RunState } from "../agent/log/state.ts";
import type { Database } from "./database.ts";
import { savedPlans } from "./schema.ts";
import { notYetFinished } from "./totals.ts";

/** The plan that this run gave or was given, and not a newer one of the same kind. */
function planOf({ id, reused_from }: RunCreated): SQL | undefined {
  return or(eq(savedPlans.runId, id), eq(savedPlans.runId, reused_from ?? id));
}

/** What an ended run does to the saved plans. It goes ahead of the run's summary in their batch. */
export function updateSavedPlans(db: Database, state: RunState): BatchItem<"sqlite">[] {
  const { run, ending } = state;
  if (!ending || run.kind === undefined) return [];
  if (discreditsPlan(state)) return [db.delete(savedPlans).where(planOf(run))];
  const plan = planToSave(state);
  if (!plan) return [];
  const saved = JSON.stringify(plan);
  const values = sql`${run.agent}, ${run.agent_version}, ${run.kind}, ${run.id}, ${saved}`;
  const rejected = sql`exists (select 1 from reviews where run_id = ${run.id} and score < 0.5)`;
  const target = [savedPlans.agent, savedPlans.agentVersion, savedPlans.kind];
  return [
    db
      .insert(savedPlans)
      .select(sql`select ${values} where ${and(notYetFinished(run.id), sql`not ${rejected}`)}`)
      .onConflictDoUpdate({ target, set: { runId: run.id, saved } }),
  ];
}

/** For a run that a person or the judge found wanting. */
export async function dropSavedPlan(db: Database, { run, agent }: RunState): Promise<void> {
  if (agent.planning.reuse && !run.dry_run) await db.delete(savedPlans).where(planOf(run));
}
