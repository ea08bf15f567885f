import { expect, test } from "vitest";
import { calls, WAIT } from "../support/api.ts";
import { Raw } from "../support/echo-tools.ts";
import { useWaymark } from "../support/waymark.ts";

const { api, model, tools, miniflare } = await useWaymark();
const definition = (more = {}) => ({
  tools: [tools.read("look"), tools.read("broken"), tools.write("refund")],
  planning: { checkpoint: "on_surprise" },
  model: { prices: { input: 1000, output: 2000 } },
  ...more,
});
const step = (id, tool, more = {}) => ({ id, tool, args: { id }, ...more });
const plan = (...steps) => ({ plan: { steps, answer: "Done." } });
const run = (agent, body) => api.ok("POST", "/v1/runs", { agent, task: "Look it up", ...body }, WAIT);
const metrics = (query, client = api) => client.ok("GET", `/v1/metrics?${query}`);
const counted = async (agent, runs) => {
  await expect.poll(async () => (await metrics(`agent=${agent}`)).runs).toBe(runs);
  return metrics(`agent=${agent}`);
};

test("five runs give the figures worked out by hand, and a dry run changes none", async () => {
  const agent = await api.agent(definition());
  tools.on("broken", () => new Raw(404));
  await run(agent, { dry_run: true, ...plan(step("a", "look")) });
  // Planned: 2 of 2 steps with one approval; 1 of 2, then abandoned; and a routing miss with 1 of 1.
  const approved = await api.decide(await run(agent, plan(step("a", "look"), step("b", "refund"))), "approve");
  model.script(calls("abandon_plan", { reason: "No use" }), "Gave up.");
  await run(agent, plan(step("a", "look"), step("b", "broken")));
  model.script(calls("submit_plan", plan(step("a", "look")).plan));
  await run(agent, {});
  // Unplanned: one answer, and one failure. Each reply is 10 tokens in and 5 out, which costs $0.02.
  model.script("Hello.", { status: 401 });
  await run(agent, { mode: "never" });
  await run(agent, { mode: "never" });

  const got = await counted(agent, 5);
  expect(got).toMatchObject({
    planning_rate: 0.6,
    plan_adherence: 0.8333,
    plan_adjustments: { revisions: 0, abandoned: 1, rate: 0.3333 },
    outcomes: {
      planned: { runs: 3, success_rate: 1, mean_tokens: 15, mean_usd: 0.02, mean_tool_calls: 1.6667 },
      unplanned: { runs: 2, failed: 1, success_rate: 0.5, mean_tokens: 7.5, mean_usd: 0.01 },
    },
    routing_misses: { count: 1, rate: 0.3333 },
    groups: [{ agent, version: 1, runs: 5 }],
  });
  const [opened, resolved] = (await api.events(approved)).filter(({ type }) => type.startsWith("request."));
  const seconds = (Date.parse(resolved.at) - Date.parse(opened.at)) / 1000;
  expect(got.approval_waits).toEqual({ count: 1, seconds, mean_seconds: seconds });

  const accept = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5";
  const { text } = await api.call("GET", `/v1/metrics?agent=${agent}`, undefined, { accept });
  expect(text).toContain(`waymark_planning_rate{agent="${agent}",version="1"} 0.6\n`);
  expect(text).toContain(`waymark_runs{agent="${agent}",version="1",planned="false",status="failed"} 1\n`);

  await api.ok("DELETE", `/v1/runs/${approved.id}`);
  expect(await counted(agent, 4)).toMatchObject({ plan_adherence: 0.75, approval_waits: { count: 0 } });
  expect(await metrics(`agent=${agent}&period=hour`)).toMatchObject({ runs: 4, plan_adherence: 0.75 });
});

test("a fork adds only what it did itself", async () => {
  const agent = await api.agent(definition());
  tools.on("broken", () => new Raw(404));
  const revision = { reason: "Broken", obsolete: [], steps: [step("c", "look")] };
  model.script(calls("revise_plan", revision), "Done.");
  await api.post(await run(agent, plan(step("a", "look"), step("b", "broken"))), "fork");
  expect(await counted(agent, 2)).toMatchObject({
    plan_adjustments: { revisions: 1 },
    plan_adherence: 0.5,
    outcomes: { planned: { tokens: 30, mean_tool_calls: 1.5 } },
  });
});

test("versions are told apart, and a key limited to agents sees only theirs", async () => {
  const [mine, other] = [await api.agent(definition()), await api.agent(definition())];
  for (const agent of [mine, other]) await run(agent, plan(step("a", "look")));
  await api.ok("PUT", `/v1/agents/${mine}`, definition({ instructions: "New" }));
  await run(mine, plan(step("a", "look")));
  await Promise.all([counted(mine, 2), counted(other, 1)]);
  const limited = api.as((await api.ok("POST", "/v1/keys", { name: "k", scopes: ["read"], agents: [mine] })).key);
  expect((await metrics("", limited)).groups.map(({ agent, version }) => [agent, version])).toEqual([
    [mine, 1],
    [mine, 2],
  ]);
  expect((await metrics("group_by=agent", limited)).groups).toMatchObject([{ runs: 2 }]);
  expect((await metrics("version=2&hours=1", limited)).runs).toBe(1);
  expect((await limited.call("GET", `/v1/metrics?agent=${other}`)).status).toBe(403);
  expect(await metrics("agent=nobody")).toMatchObject({ runs: 0, planning_rate: null, groups: [] });
});

test("a range counts each run once, whether it cuts days or not", async () => {
  const db = await miniflare.getD1Database("DB");
  // A Saturday, a Sunday and a Monday, with runs at 06:00 and 18:00.
  for (const day of ["2026-01-31", "2026-02-01", "2026-02-02"].map(Date.parse)) {
    await db
      .prepare("insert into daily_totals (day, agent, agent_version, ended) values (?, 'old', 1, 2)")
      .bind(day)
      .run();
    for (const at of [day + 6 * 3_600_000, day + 18 * 3_600_000]) {
      await db
        .prepare("insert into hourly_totals (hour, agent, agent_version, ended) values (?, 'old', 1, 1)")
        .bind(at)
        .run();
      const columns = "id, agent, agent_version, status, thread_id, created_at, last_seq, metadata, summary, ended";
      const values = "?1, 'old', 1, 'failed', ?1, ?2, 1, '{}', '{}', 1";
      await db.prepare(`insert into runs (${columns}) values (${values})`).bind(`run_${at}`, at).run();
    }
  }
  const periods = async (query) => (await metrics(`agent=old&${query}`)).groups.map((g) => [g.period, g.runs]);
  expect((await metrics("agent=old&since=2026-01-31T12:00&until=2026-02-02T12:00")).runs).toBe(4);
  expect((await metrics("agent=old&since=2026-02-01T06:00&until=2026-02-01T18:00")).runs).toBe(1);
  expect((await metrics("agent=old&since=2026-01-31T05:30&until=2026-02-02T06:30")).runs).toBe(5);
  expect((await metrics("agent=old&since=2026-01-31T06:01&until=2026-02-02T17:59")).runs).toBe(4);
  expect((await metrics("agent=old&since=2026-02-01&until=2026-02-02")).runs).toBe(2);
  expect((await metrics("agent=old&since=2026-02-02&until=2026-02-01")).runs).toBe(0);
  expect(await periods("period=week")).toEqual([
    ["2026-01-26T00:00:00Z", 4],
    ["2026-02-02T00:00:00Z", 2],
  ]);
  expect(await periods("period=month")).toEqual([
    ["2026-01-01T00:00:00Z", 2],
    ["2026-02-01T00:00:00Z", 4],
  ]);
  expect(await periods("period=hour&since=2026-02-02T07:00")).toEqual([["2026-02-02T18:00:00Z", 1]]);
});

test("many groups come in pages of whole periods, each with the figures for the whole range", async () => {
  const db = await miniflare.getD1Database("DB");
  // Three versions with one run an hour, for 15 days from 1 January 1971.
  const hours = "with recursive n(i) as (select 0 union all select i + 1 from n where i < 1079)";
  await db.exec(
    `${hours} insert into hourly_totals (hour, agent, agent_version, ended) select (8760 + i / 3) * 3600000, 'busy', 1 + i % 3, 1 from n`,
  );
  await db.exec(
    "insert into daily_totals (day, agent, agent_version, ended) select hour - hour % 86400000, agent, agent_version, count(*) from hourly_totals where agent = 'busy' group by 1, 3",
  );
  const query = "agent=busy&period=hour&since=1971-01-01";
  const first = await metrics(query);
  const second = await metrics(`${query}&cursor=${first.next_cursor}`);
  expect([first.runs, first.groups.length, second.runs, second.groups.length]).toEqual([1080, 999, 1080, 81]);
  expect([second.groups[0].period, second.next_cursor]).toEqual(["1971-01-14T21:00:00Z", null]);
  expect((await api.call("GET", `/v1/metrics?${query}&format=prometheus`)).body.field).toBe("period");
  expect((await api.call("GET", `/v1/metrics?${query}&hours=1`)).body.field).toBe("hours");
});
