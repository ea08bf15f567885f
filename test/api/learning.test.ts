import { describe, expect, test } from "vitest";
import { calls, WAIT } from "../support/api.ts";
import { Raw } from "../support/echo-tools.ts";
import { useWaymark } from "../support/waymark.ts";

const { api, model, tools } = await useWaymark();
const definition = (planning = {}, more = {}) => ({
  tools: [tools.read("find"), tools.read("groups"), tools.write("remove"), tools.write("mail")],
  planning: { checkpoint: "on_surprise", ...planning },
  approval: "never",
  ...more,
});
const step = (id, tool, args = {}, more = {}) => ({ id, tool, args, ...more });
const run = (agent, task, input?, more = {}) => api.ok("POST", "/v1/runs", { agent, task, input, ...more }, WAIT);
/** A run's plan is saved or dropped in the same batch that lists it as ended. */
const stored = async (ended) => {
  const listed = async () => (await api.ok("GET", `/v1/runs?thread_id=${ended.thread_id}`)).data[0]?.status;
  await expect.poll(listed).toBe(ended.status);
  return ended;
};
const people = { dana: { id: "u-11", groups: ["ops", "dev"] }, lee: { id: "u-22", groups: ["law", "tax", "pay"] } };
const serveDirectory = () => {
  tools.on("find", ({ name }) => (people[name] ? { id: people[name].id } : new Raw(404)));
  tools.on("groups", ({ id }) => ({
    items: Object.values(people)
      .find((p) => p.id === id)
      .groups.map((name) => ({ name })),
  }));
};

describe("promotion", () => {
  test("short ids and names from an output become references", async () => {
    tools.on("find", () => ({ id: 42, teams: ["qa", "hr"] }));
    const removals = ["qa", "hr"].map((team) => ({ name: "remove", args: { userId: 42, team } }));
    model.script(calls("find"), { calls: removals }, "Done.");
    const { runbook } = await api.post(
      await run(await api.agent(definition({ mode: "never" })), "Offboard"),
      "promote",
    );
    expect(runbook.steps[1]).toMatchObject({ each: "${find.teams}", args: { userId: "${find.id}", team: "${item}" } });
  });

  test("a reactive run becomes a runbook that serves another person with no model call", async () => {
    serveDirectory();
    const agent = await api.agent(definition());
    model.script(
      calls("find", { name: "typo" }),
      calls("find", { name: "dana" }),
      calls("groups", { id: "u-11" }),
      calls("remove", { id: "u-11", group: "ops" }),
      calls("remove", { id: "u-11", group: "dev" }),
      calls("mail", { text: "Removed dana (u-11), see ${wiki}", ticket: 4711 }),
      "Done.",
    );
    const first = await run(agent, "Offboard dana, ticket 4711", { user: "dana" }, { mode: "never" });
    const draft = await api.post(first, "promote");
    expect(draft.runbook.steps).toEqual([
      step("find", "find", { name: "${input.user}" }),
      step("groups", "groups", { id: "${find.id}" }),
      step("remove", "remove", { id: "${find.id}", group: "${item.name}" }, { each: "${groups.items}" }),
      step("mail", "mail", { text: "Removed ${input.user} (${find.id}), see $${wiki}", ticket: 4711 }),
    ]);
    expect(draft.warnings).toContainEqual(expect.stringContaining('"4711" stays fixed'));
    expect((await api.ok("GET", `/v1/agents/${agent}`)).version).toBe(1);

    expect(await api.post(first, "promote", { name: "offboard" })).toMatchObject({ version: 2 });
    expect((await api.call("POST", `/v1/runs/${first.id}/promote`, { name: "offboard" })).status).toBe(409);
    tools.calls.length = 0;
    const plan = { steps: [{ id: "all", runbook: "offboard" }], answer: "Done." };
    expect((await run(agent, "Offboard lee", { user: "lee" }, { plan })).usage.turns).toBe(0);
    expect(tools.got("remove")).toEqual(["law", "tax", "pay"].map((group) => ({ id: "u-22", group })));
    expect(tools.got("mail")).toEqual([{ text: "Removed lee (u-22), see ${wiki}", ticket: 4711 }]);
  });

  test("a revised plan keeps what worked, with values that the revision copied turned into references", async () => {
    serveDirectory();
    const steps = [step("who", "find", { name: "dana" }), step("bad", "find", { name: "nobody" }, { needs: ["who"] })];
    const revision = { reason: "Wrong tool", obsolete: [], steps: [step("list", "groups", { id: "u-11" })] };
    model.script(calls("submit_plan", { steps }), calls("revise_plan", revision), "Done.");
    const ended = await run(await api.agent(definition()), "Check dana", { user: "dana" }, { mode: "always" });
    expect((await api.post(ended, "promote")).runbook.steps).toEqual([
      step("who", "find", { name: "${input.user}" }),
      step("list", "groups", { id: "${who.id}" }),
    ]);
  });

  test("a run that failed cannot be promoted", async () => {
    model.script({ status: 401 });
    const failed = await api.run(definition(), { mode: "never" });
    expect((await api.call("POST", `/v1/runs/${failed.id}/promote`, {})).body.code).toBe("conflict");
  });
});

describe("reuse", () => {
  const reusing = (more = {}) => api.agent(definition({ mode: "always", reuse: true }, more));
  const offboard = (name) =>
    calls("submit_plan", {
      steps: [
        step("who", "find", { name }, { title: `Find ${name}` }),
        step("tell", "mail", { to: "${who.id}", text: `Goodbye, ${name}` }),
      ],
      answer: `Told ${name}.`,
    });
  const learnt = async (more = {}) => {
    serveDirectory();
    const agent = await reusing(more);
    model.script(offboard("dana"));
    return { agent, first: await stored(await run(agent, "Offboard dana", { user: "dana" })) };
  };
  const plansAfresh = async (agent, task = "Offboard lee", input = { user: "lee" }) => {
    model.script(offboard("lee"));
    expect((await run(agent, task, input)).plan.source).toBe("model");
  };

  test("the next task of the kind needs no planner, and gets neither the old values nor the old approval", async () => {
    const { agent, first } = await learnt({ approval: "writes" });
    await stored(await api.decide(first, "approve"));
    const second = await run(agent, "Please offboard lee", { user: "lee" });
    expect(second).toMatchObject({ status: "waiting", routing: { by: "reuse" }, usage: { turns: 0 } });
    expect(JSON.stringify(second)).not.toMatch(/dana|u-11/);
    expect(tools.got("mail")).toHaveLength(1);
    expect((await api.decide(second, "approve")).result.answer).toBe("Told lee.");
    expect(tools.got("mail")[1]).toEqual({ to: "u-22", text: "Goodbye, lee" });
  });

  test.each([
    ["another kind of task", "Onboard lee", { user: "lee" }],
    ["an input that lacks a value", "Offboard lee", { name: "lee" }],
    ["a task with a number that the plan cannot take", "Offboard lee and u-33", { user: "lee" }],
  ])("%s plans afresh", async (_title, task, input) => plansAfresh((await learnt()).agent, task, input));

  test("a flag that the planner may have heeded has to be the same", async () => {
    const agent = await reusing();
    const plan = { steps: [step("a", "remove", { who: "kim", hard: true })], answer: "Done." };
    model.respond(() => calls("submit_plan", plan));
    await stored(await run(agent, "Offboard them", { user: "kim", urgent: true }));
    expect((await run(agent, "Offboard them", { user: "lee", urgent: true })).plan.source).toBe("reuse");
    expect((await run(agent, "Offboard them", { user: "lee", urgent: false })).plan.source).toBe("model");
  });

  test("a new version of the agent plans afresh", async () => {
    const { agent } = await learnt();
    await api.ok("PUT", `/v1/agents/${agent}`, definition({ mode: "always", reuse: true, guidance: "New" }));
    await plansAfresh(agent);
  });

  test("the plan is dropped when it fails", async () => {
    const { agent } = await learnt();
    model.script(calls("abandon_plan", { reason: "No such person" }), "Not found.");
    expect((await stored(await run(agent, "Offboard kim", { user: "kim" }))).plan.source).toBe("reuse");
    await plansAfresh(agent);
  });

  test("the plan is dropped when a run that used it is rated down", async () => {
    const { agent } = await learnt();
    await api.post(await run(agent, "Offboard lee", { user: "lee" }), "feedback", { rating: "down" });
    await plansAfresh(agent);
  });

  test("the plan goes with the run that it came from", async () => {
    const { agent, first } = await learnt();
    await api.ok("DELETE", `/v1/runs/${first.id}`);
    await plansAfresh(agent);
  });

  const mail = (args) => step("a", "mail", args);
  test.each([
    ["a name that only the task held", "Offboard dana", {}, mail({ to: "dana@example.test" })],
    ["an input value in another case", "Offboard her", { user: "dana" }, mail({ to: "DANA" })],
    ["an amount worked out from the input", "Refund it", { dollars: 41 }, mail({ cents: 4100 })],
    ["an amount after a dollar sign", "Refund it", { dollars: 41 }, mail({ text: "Sent $41" })],
    ["a date", "Report yesterday", {}, step("a", "groups", { day: "2026-01-05" })],
    ["a value that two fields held", "Move it", { from: "kim", owner: "kim" }, mail({ who: "kim" })],
  ])("a plan with %s is never reused", async (_title, task, input, only) => {
    const agent = await reusing();
    model.respond(() => calls("submit_plan", { steps: [only], answer: "Done." }));
    expect((await stored(await run(agent, task, input))).status).toBe("succeeded");
    expect((await run(agent, task, input)).plan.source).toBe("model");
  });

  test("a goal that names someone from the old task serves only a task that names them too", async () => {
    const agent = await reusing();
    const plan = { steps: [{ id: "a", title: "Move the files of dana to lee" }], answer: "Done." };
    model.respond(({ functions }) =>
      functions.includes("finish_step")
        ? calls("finish_step", { output: 1, plan_holds: true })
        : calls("submit_plan", plan),
    );
    const sourceFor = async (task) => (await run(agent, task, {}, { dry_run: true })).plan.source;
    await stored(await run(agent, "Move dana to lee"));
    expect(await sourceFor("Move dana to lee")).toBe("reuse");
    expect(await sourceFor("Move kim to lee")).toBe("model");
    expect(await sourceFor("Move lee to dana")).toBe("model");
  });
});

describe("proposals", () => {
  const proposing = (agent, body = {}) => api.call("POST", `/v1/agents/${agent}/proposals`, body);
  const compared = ({ comparison_id }) => api.ok("GET", `/v1/comparisons/${comparison_id}`, undefined, WAIT);

  test("a better runbook is checked, compared with the present one, and waits for an admin", async () => {
    serveDirectory();
    const runbooks = { who: { steps: [step("a", "find", { name: "${input.email}" })], answer: "Found." } };
    const agent = await api.agent(definition({ rules: [{ runbook: "who" }] }, { runbooks, budget: { turns: 0 } }));
    expect((await proposing(agent, { runbook: "who" })).body.code).toBe("conflict");
    const failed = await stored(await run(agent, "Find dana", { email: "d@example.test", user: "dana" }));
    const better = (tool) => ({
      rationale: "It needs the name.",
      steps: [step("a", tool, { name: "${input.user}" })],
      answer: "Found.",
    });
    model.script(calls("propose", better("fnd")), calls("propose", better("find")));
    const { body: proposal } = await proposing(agent, { runbook: "who", repeats: 5 });
    expect(proposal).toMatchObject({ runs: [failed.id], base_version: 1, adopted: null, change: { runbook: "who" } });
    expect(model.requests[0].text).toContain("find failed");
    expect(model.requests[1].messages.at(-1).content).toContain("fnd");
    expect(await compared(proposal)).toMatchObject({
      variants: [{ successes: 0 }, { successes: 5 }],
      recommendation: { variant: "proposed" },
    });
    expect((await api.ok("GET", `/v1/agents/${agent}`)).version).toBe(1);

    const adopt = `/v1/agents/${agent}/proposals/${proposal.id}/adopt`;
    const { key } = await api.ok("POST", "/v1/keys", { name: "k", scopes: ["read", "run", "approve"] });
    expect((await api.as(key).call("POST", adopt)).status).toBe(403);
    await api.ok("POST", adopt);
    expect((await api.ok("POST", adopt)).adopted).toMatchObject({ version: 2, by: "root" });
    expect((await run(agent, "Find lee", { user: "lee" })).status).toBe("succeeded");
  });

  test("guidance is drawn from feedback, reaches only the proposed side, and goes stale with the agent", async () => {
    const agent = await api.agent(definition({ mode: "always" }));
    model.respond(({ functions }) =>
      functions.includes("propose")
        ? calls("propose", { rationale: "People want it.", guidance: "Always list groups." })
        : calls("submit_plan", { steps: [step("a", "find")], answer: "Done." }),
    );
    const [good, bad] = [await stored(await run(agent, "Check lee")), await stored(await run(agent, "Check dana"))];
    await api.post(bad, "feedback", { rating: 1, comment: "It forgot the groups" });
    const { body: proposal } = await proposing(agent, { repeats: 1 });
    expect(model.requests[2].text).toContain("It forgot the groups");
    expect([...new Set((await compared(proposal)).trials.map((trial) => trial.case))]).toEqual([bad.id, good.id]);
    expect(model.requests.slice(3).filter(({ text }) => text.includes("Always list groups."))).toHaveLength(2);
    expect(model.requests).toHaveLength(7);
    await api.ok("PUT", `/v1/agents/${agent}`, definition());
    expect((await api.call("POST", `/v1/agents/${agent}/proposals/${proposal.id}/adopt`)).status).toBe(409);
  });

  test("a model that never gives a valid change leaves no proposal", async () => {
    model.script("Hello.", "No.", "No.", "No.");
    const { agent, id } = await api.run(definition(), { mode: "never" });
    expect((await proposing(agent, { runs: [id] })).body).toMatchObject({ status: 424, code: "model_failed" });
    expect((await api.ok("GET", `/v1/agents/${agent}/proposals`)).data).toEqual([]);
  });
});
