import { describe, expect, test } from "vitest";
import { calls } from "../support/api.ts";
import { Raw } from "../support/echo-tools.ts";
import { useWaymark } from "../support/waymark.ts";

const { api, model, tools, miniflare } = await useWaymark();
const agent = (more = {}) => ({
  tools: [tools.read("look"), tools.read("backup"), tools.write("refund"), tools.write("mail")],
  planning: { checkpoint: "on_surprise" },
  approval: "never",
  ...more,
});
const step = (id, tool, args = {}, more = {}) => ({ id, tool, args, ...more });
const plan = (...steps) => ({ plan: { steps, answer: "Done." } });
const react = { mode: "never" };
const report = ({ id }) => api.ok("GET", `/v1/runs/${id}/report`);
const markdown = async ({ id }) => (await api.call("GET", `/v1/runs/${id}/report?format=markdown`)).text;
const ask = (id, name, args = {}) => ({ calls: [{ id, name, args }] });
const costing = (reply, input, output) => ({ ...reply, usage: { input, output } });

describe("the report", () => {
  test("sets a revised plan against what happened, with hypotheses, approvals and costs", async () => {
    tools.on("look", ({ what }) => (what === "card" ? new Raw(404) : { order: "A-17" }));
    const hypotheses = [{ cause: "The card was replaced", likelihood: 0.7, evidence: "404" }];
    const steps = [
      step("order", "look", { what: "order" }),
      step("card", "look", { what: "card", order: "${order.order}" }),
      step("pay", "refund", { card: "${card.id}" }),
    ];
    const revision = {
      reason: "The card is gone",
      hypotheses,
      obsolete: [{ id: "pay", reason: "No card" }],
      steps: [step("credit", "refund", { order: "${order.order}" })],
    };
    model.script(
      costing(calls("submit_plan", { steps, answer: "Paid." }), 1000, 200),
      costing(calls("revise_plan", revision), 500, 100),
      costing(calls("finish", { answer: "Credited.", evidence: ["credit"] }), 150, 50),
    );
    const priced = agent({ approval: "writes", model: { prices: { input: 2, output: 10 } } });
    const run = await api.decide(await api.run(priced, { mode: "always" }), "approve");
    const got = await report(run);
    expect(got).toMatchObject({
      intended: ["order", "card", "pay"],
      followed: ["order"],
      divergence: { step: "card", position: 2 },
      blame: null,
      revisions: [{ version: 2, by: "model", hypotheses, added: ["credit"], obsolete: [{ id: "pay" }] }],
      decisions: [{ kind: "plan", action: "approve", by: "root", writes: [{ args: { order: "A-17" } }] }],
      writes: [{ tool: "refund", step: "credit", status: "ok", approved_by: "root" }],
      usage: { tokens: 2000, tool_calls: 3 },
      grades: { adherence: 0.3333, errors: 1, recovered: 1, wasted_calls: 0, budget_used: { tool_calls: 0.03 } },
    });
    expect(got.summary).toMatch(
      /^The run completed\. It followed 1 of 3 planned steps, and diverged at step 2 \(card\)/,
    );
    // 1000 × $2 + 200 × $10, and 500 × $2 + 100 × $10, by the million.
    expect(got.overhead.slice(0, 2)).toMatchObject([
      { purpose: "plan", turns: 1, tokens: 1200, usd: 0.004 },
      { purpose: "checkpoint", turns: 1, tokens: 600, usd: 0.002 },
    ]);
    const byStep = Object.fromEntries(got.steps.map((s) => [s.id, [s.status, s.plan_version, s.tool_calls]]));
    expect(byStep).toEqual({
      order: ["done", 1, 1],
      card: ["failed", 1, 1],
      pay: ["obsolete", 1, 0],
      credit: ["done", 2, 1],
    });
    expect(await markdown(run)).toContain(`**Started:** ${run.created_at}, by root\n- **Ended:** ${run.updated_at}\n`);
    expect(await markdown(run)).toContain("| The card was replaced | 0.7 | 404 |");
  });

  test("puts a write of unknown outcome first, blames it, and names who ruled on it", async () => {
    tools.on("refund", () => new Raw(500));
    const waiting = await api.run(agent(), plan(step("tell", "mail"), step("pay", "refund")));
    expect(await report(waiting)).toMatchObject({
      status: "waiting",
      summary: expect.stringContaining("The run is waiting for a ruling on a write."),
      finished_at: null,
      writes: [
        { tool: "refund", status: "unknown" },
        { tool: "mail", status: "ok" },
      ],
      blame: { step: "pay" },
      decisions: [{ kind: "unknown_outcome", action: null }],
    });
    const { writes } = await report(await api.decide(waiting, "assume_done"));
    expect(writes[1]).toMatchObject({ tool: "refund", status: "ok", settled_by: "root" });
  });

  test("says where a run was stopped, and blames the step that it was in", async () => {
    const steps = ["a", "b", "c"].map((id) => step(id, "mail", { id }));
    const got = await report(await api.run(agent({ budget: { tool_calls: 1 } }), plan(...steps)));
    expect(got.summary).toContain("It followed 1 of 3 planned steps, and stopped at step 2 (b). 1 write went through.");
    expect(got).toMatchObject({ blame: { step: "b" }, grades: { budget_used: { tool_calls: 1 }, reward: 0 } });
    expect(got.steps.map(({ title }) => title)).toEqual(["mail", "mail", "mail"]);
  });

  test("lists the writes that a dry run would have sent", async () => {
    const run = await api.run(agent(), { dry_run: true, ...plan(step("pay", "refund", { amount: 5 })) });
    expect((await report(run)).writes).toMatchObject([{ tool: "refund", args: { amount: 5 }, status: "dry_run" }]);
    const page = await api.call("GET", `/v1/runs/${run.id}/report`, undefined, { accept: "text/markdown" });
    expect(page.headers.get("content-type")).toBe("text/markdown; charset=utf-8");
    expect(page.text).toMatch(/## Writes that would have been sent[^#]+\| refund \| \{"amount":5\} \| would be sent/);
  });

  test("grades a reactive run's repeated, wasted and failed calls", async () => {
    tools.on("look", ({ what }) => ({ user: { id: "u-42" }, weather: { sky: "grey" } })[what] ?? new Raw(404));
    model.script(
      ask("a", "look", { what: "typo" }),
      ask("b", "look", { what: "user" }),
      ask("c", "look", { what: "weather" }),
      ask("d", "look", { what: "weather" }),
      ask("e", "mail", { to: "u-42" }),
      "Sent.",
    );
    const got = await report(await api.run(agent({ planning: { steering: false } }), react));
    expect(got.calls.filter(({ used }) => used).map(({ call_id }) => call_id)).toEqual(["b", "e"]);
    expect(got.grades).toMatchObject({
      adherence: null,
      repeated_calls: 1,
      wasted_calls: 2,
      errors: 1,
      recovery: 1,
      budget_used: { turns: 0.3, tool_calls: 0.05, usd: null },
      reward: 1,
    });
    expect(got.summary).toBe(
      "The run completed. It had no plan, and made 5 calls, of which 1 failed. 1 write went through.",
    );
  });

  test("keeps markup from tools and models as text", async () => {
    const markup = "<img src=x> [a](http://example.test) **b** | c\n# d `e`";
    tools.on("look", () => new Raw(400, JSON.stringify({ message: markup })));
    model.script(ask("a", "look", { note: markup }), `# Title\n${markup}`);
    const page = await markdown(await api.run(agent(), { ...react, task: markup }));
    const escaped = "&lt;img src=x&gt; \\[a\\](http\\://example.test) \\*\\*b\\*\\* \\| c \\# d \\`e\\`";
    expect(page).toContain(`- **Task:** ${escaped}\n`);
    expect(page).toContain(`\n> \\# Title\n>\n> ${escaped.replace(" \\# d", "\n>\n> \\# d")}\n`);
    expect(page).not.toMatch(/<|^# (d|Title)|[^\\]`/m);
  });

  test("is hidden from a key for other agents", async () => {
    const run = await api.run(agent(), plan(step("a", "look")));
    const { key } = await api.ok("POST", "/v1/keys", { name: "other", scopes: ["read", "run"], agents: ["other"] });
    expect((await api.as(key).call("GET", `/v1/runs/${run.id}/report`)).status).toBe(404);
    expect((await api.as(key).call("POST", `/v1/runs/${run.id}/feedback`, { rating: 1 })).status).toBe(404);
  });
});

describe("evidence", () => {
  const finish = (evidence, answer = "Benign, high confidence.") => calls("finish", { answer, evidence });

  test("with every source down, a confident answer is inconclusive and the sources are listed", async () => {
    for (const name of ["look", "backup"]) tools.on(name, () => new Raw(503, "{}", { "retry-after": "0" }));
    model.script(ask("a", "look"), ask("b", "backup"), "Benign, high confidence.");
    const run = await api.run(agent(), react);
    expect(run.result).toMatchObject({ outcome: "inconclusive", failed_sources: ["look", "backup"] });
    expect(await report(run)).toMatchObject({ blame: { call_id: "a" }, grades: { recovery: 0, reward: 0.25 } });
  });

  test("a write that works does not make up for sources that are all down", async () => {
    tools.on("look", () => new Raw(503, "{}", { "retry-after": "0" }));
    model.script(ask("a", "look"), ask("b", "mail"), "Benign, high confidence.");
    expect((await api.run(agent(), react)).result).toMatchObject({ outcome: "inconclusive", failed_sources: ["look"] });
  });

  test("a bad citation goes back once, and a corrected one is accepted", async () => {
    model.script(ask("a", "look"), finish(["ghost"]), finish(["a"]));
    expect((await api.run(agent(), react)).result).toMatchObject({ outcome: "completed", evidence: ["a"] });
    expect(model.requests[2].messages.at(-1).content).toContain("ghost");
  });

  test("citing a failed call twice leaves no evidence, so the outcome is inconclusive", async () => {
    tools.on("backup", () => new Raw(404));
    model.script(ask("a", "look"), ask("b", "backup"), finish(["b"]), finish(["b"]));
    const { result } = await api.run(agent(), react);
    expect(result).toMatchObject({ outcome: "inconclusive", evidence: [], failed_sources: ["backup"] });
  });

  test("the report blames citations that were made up", async () => {
    model.script(ask("a", "look"), finish(["ghost"]), finish(["ghost"]));
    expect((await report(await api.run(agent(), react))).blame.reason).toContain("no valid evidence");
  });

  test("an answer must fit output_schema", async () => {
    const output_schema = { type: "object", properties: { risk: { type: "integer" } }, required: ["risk"] };
    model.script(finish([], { risk: "low" }), finish([], { risk: 2 }));
    expect((await api.run(agent({ output_schema }), react)).result.answer).toEqual({ risk: 2 });
    model.respond(() => "No JSON here.");
    expect(await api.run(agent({ output_schema }), react)).toMatchObject({ status: "failed", result: null });
  });
});

describe("criteria and feedback", () => {
  const judged = async (run) => {
    await expect.poll(async () => (await report(run)).grades.judging).toBe(false);
    return (await report(run)).grades;
  };

  test("conditions are checked from the log, and sentences by a judge outside the run's budget", async () => {
    const criteria = [{ path: "tools", contains: "look" }, "Is polite", { path: "usage.turns", gt: 0 }, "Is brief"];
    const verdicts = [
      { criterion: 2, passed: true, reason: "One word" },
      { criterion: 1, passed: true, reason: "Not rude" },
    ];
    model.script({ status: 503 }, calls("grade", { verdicts }));
    const definition = agent({ criteria, model: { judge: "referee" }, budget: { turns: 0 } });
    const run = await api.run(definition, plan(step("a", "look")));
    const grades = await judged(run);
    expect(grades.criteria.map(({ passed }) => passed)).toEqual([true, true, false, true]);
    expect(grades.criteria[3].reason).toBe("One word");
    expect(grades).toMatchObject({ reward: 0.75, judge: { model: "referee", tokens: 15 } });
    expect(model.requests.map((request) => request.model)).toEqual(["referee", "referee"]);
    expect(await api.settled(run)).toMatchObject({ usage: { tokens: 0 }, last_seq: run.last_seq });
  });

  test("a judge that gives no verdict leaves its criteria undecided", async () => {
    model.script("I would rather not say.");
    const grades = await judged(await api.run(agent({ criteria: ["Is polite"] }), plan(step("a", "look"))));
    expect(grades).toMatchObject({ criteria: [{ passed: null }], reward: 1 });
  });

  test("people's scores replace the reward, once each, and go when the run is deleted", async () => {
    const run = await api.run(agent(), plan(step("a", "look")));
    const { key } = await api.ok("POST", "/v1/keys", { name: "ann", scopes: ["run"] });
    await api.post(run, "feedback", { rating: "up" });
    await api.post(run, "feedback", { rating: "down", comment: "Wrong order" });
    await api.post(run, "feedback", { rating: 5, step: "a" });
    await api.as(key).post(run, "feedback", { rating: 4 });
    const { grades } = await report(run);
    expect(grades.feedback).toHaveLength(3);
    expect(grades.reward).toBe((0 + 0.75) / 2);
    for (const body of [{}, { rating: 6 }, { rating: 1, step: "b" }]) {
      expect((await api.call("POST", `/v1/runs/${run.id}/feedback`, body)).status).toBe(422);
    }
    const db = await miniflare.getD1Database("DB");
    const stored = () => db.prepare("select count(*) as n from reviews where run_id = ?").bind(run.id).first("n");
    expect(await stored()).toBe(3);
    await api.ok("DELETE", `/v1/runs/${run.id}`);
    expect(await stored()).toBe(0);
  });
});
