import { sql } from "drizzle-orm";
import type { Feedback, Judgement, Reviews } from "../agent/report/schema.ts";
import type { Database } from "./database.ts";
import { reviews } from "./schema.ts";

/** Gives the reviews of any of the named runs, from one round trip. */
export async function findReviews(db: Database, ids: string[]): Promise<(id: string) => Reviews> {
  const named = sql`${reviews.runId} in (select value from json_each(${JSON.stringify(ids)}))`;
  const byRun = Map.groupBy(await db.select().from(reviews).where(named), ({ runId }) => runId);
  return (id) => {
    const bodies = <T>(wanted: "judge" | "feedback"): T[] => {
      return (byRun.get(id) ?? []).filter(({ kind }) => kind === wanted).map(({ body }) => JSON.parse(body));
    };
    const feedback = bodies<Feedback>("feedback").sort((a, b) => a.at.localeCompare(b.at));
    return { judgement: bodies<Judgement>("judge")[0], feedback };
  };
}

async function saveReview(db: Database, row: typeof reviews.$inferInsert): Promise<void> {
  const target = [reviews.runId, reviews.kind, reviews.author];
  await db
    .insert(reviews)
    .values(row)
    .onConflictDoUpdate({ target, set: { score: row.score, body: row.body } });
}

export function saveJudgement(db: Database, runId: string, judgement: Judgement): Promise<void> {
  const score = Number(judgement.verdicts.every(({ passed }) => passed !== false));
  return saveReview(db, { runId, kind: "judge", author: "", score, body: JSON.stringify(judgement) });
}

/** A caller has one say on a run and one on each step. Saying it again replaces it. */
export function saveFeedback(db: Database, runId: string, callerId: string, feedback: Feedback): Promise<void> {
  const author = JSON.stringify([callerId, feedback.step]);
  return saveReview(db, { runId, kind: "feedback", author, score: feedback.score, body: JSON.stringify(feedback) });
}
