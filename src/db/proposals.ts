import { and, desc, eq, sql } from "drizzle-orm";
import type { Proposal } from "../agent/learning/proposal.ts";
import { parseJson } from "../agent/values/json.ts";
import type { Database } from "./database.ts";
import { proposals, runs } from "./schema.ts";

const LISTED = 100;

export async function saveProposal(db: Database, proposal: Proposal): Promise<void> {
  const { id, agent, created_at } = proposal;
  const body = JSON.stringify(proposal);
  await db
    .insert(proposals)
    .values({ id, agent, createdAt: Date.parse(created_at), body })
    .onConflictDoUpdate({ target: proposals.id, set: { body } });
}

/** An agent's latest proposals, or the one with `id`. */
export async function findProposals(db: Database, agent: string, id?: string): Promise<Proposal[]> {
  const rows = await db
    .select({ body: proposals.body })
    .from(proposals)
    .where(and(eq(proposals.agent, agent), id === undefined ? undefined : eq(proposals.id, id)))
    .orderBy(desc(proposals.createdAt))
    .limit(LISTED);
  return rows.map(({ body }) => parseJson(body) as unknown as Proposal);
}

/** The latest real runs that went badly, or that went well: completed, with their plan unchanged and no poor review. */
export async function findRunsToStudy(
  db: Database,
  { agent, version, runbook }: { agent: string; version: number; runbook?: string },
  went: "badly" | "well",
  limit: number,
): Promise<string[]> {
  const troubled = sql`((${runs.completed} = 0 and ${runs.cancelled} = 0) or ${runs.adjusted} = 1
    or exists (select 1 from reviews where run_id = ${runs.id} and coalesce(score, 0) < 0.5))`;
  const rows = await db
    .select({ id: runs.id })
    .from(runs)
    .where(
      and(
        eq(runs.agent, agent),
        eq(runs.agentVersion, version),
        eq(runs.ended, 1),
        sql`json_extract(${runs.summary}, '$.routing.runbook') is ${runbook ?? null}`,
        went === "badly" ? troubled : sql`${runs.completed} = 1 and not ${troubled}`,
      ),
    )
    .orderBy(desc(runs.createdAt))
    .limit(limit);
  return rows.map(({ id }) => id);
}
