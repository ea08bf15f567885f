// What each format stored, as recorded by test/formats/record.ts, must open and resume under this build.
import { applyD1Migrations, reset, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, expect, test, vi } from "vitest";
import { FORMAT } from "../../src/agent/log/events.ts";
import { database } from "../../src/db/database.ts";
import { readTrajectory } from "../../src/db/runs.ts";
import { outgoing, api as root, stubOf } from "./support.ts";

const recordings = import.meta.glob("../formats/*.json", { eager: true, import: "default" });

afterEach(() => vi.restoreAllMocks());

test.for(Array.from({ length: FORMAT }, (_, index) => index + 1))(
  "format %i opens whole and resumes",
  async (format) => {
    const { recordedAt, key, runs, events, logs, database: statements } = recordings[`../formats/${format}.json`];
    // Open requests expire, so the objects are told that little time has passed. Alarms in the past would ring at once.
    vi.spyOn(Date, "now").mockReturnValue(recordedAt);
    await reset();
    await env.DB.batch(statements.map(({ sql, values }) => env.DB.prepare(sql).bind(...values)));
    await applyD1Migrations(env.DB, env.MIGRATIONS);
    for (const [id, { create, rows }] of Object.entries(logs)) {
      await runInDurableObject(stubOf({ id }), (_run, { storage }) => {
        vi.spyOn(storage, "setAlarm").mockResolvedValue();
        storage.sql.exec(create);
        for (const { text, more } of rows) storage.sql.exec("insert into log (text, more) values (?, ?)", text, more);
      });
    }

    const api = root.as(key);
    expect((await api.ok("GET", "/v1/runs")).data.map(({ id }) => id).sort()).toEqual(Object.keys(logs).sort());
    expect((await api.ok("GET", `/v1/agents/${runs.finished.agent}`)).tools).toHaveLength(2);
    for (const [name, run] of Object.entries(runs)) {
      expect(await readTrajectory(database(env), run.id)).toMatchObject(events[name]);
      expect(await api.settled(run)).toMatchObject(run);
      expect(await api.events(run)).toMatchObject(events[name]);
    }

    const paying = await api.decide(runs.approving, "approve");
    expect(paying.requests).toMatchObject([{ kind: "client_tool", args: { to: "Zoë" } }]);
    expect((await api.decide(paying, "answer", { value: {} })).result.answer).toBe("Paid Zoë.");

    const answered = api.decide(runs.asking, "answer", { value: "Nobody" });
    const call = await outgoing("Recorded question").next();
    expect(call.body).toContain("Whom?");
    await call.say("Understood.");
    expect((await answered).status).toBe("succeeded");
  },
);
