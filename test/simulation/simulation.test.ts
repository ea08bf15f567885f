import { expect, test } from "vitest";
import { healthRates } from "./health.ts";
import { simulate } from "./world.ts";

test("the promises hold through 600 seeded bad days, which reach every kind of trouble", async () => {
  const tally = new Map();
  for (let seed = 0; seed < 600; seed++) await simulate(seed, tally);
  const reached = [
    ...["run.forked", "plan.revised", "plan.abandoned", "tool.started early", "tool.finished interrupted"],
    ...["request.opened repeat", "request.resolved retry", "request.resolved edit", "request.resolved void"],
    ...["run.finished succeeded", "run.finished cancelled", "run.finished budget_exhausted", "step.finished blocked"],
    "request.opened unknown_outcome",
  ];
  for (const name of reached) expect(tally.get(name), name).toBeGreaterThan(10);
});

test.for([
  [4891, "a checkpoint is due while a retry waits for the plan's approval"],
  [5427, "the planner asks a question while a retry waits for the plan's approval"],
  [34085, "the request for a client's write expires"],
  [60154, "a retry is edited into another write, which has to wait its turn"],
  [26526, "time runs out between two calls while a question is open"],
])("the promises hold through seed %i, where %s", async ([seed]) => {
  const tally = new Map();
  await simulate(seed, tally);
  expect(tally.get("run.forked")).toBeGreaterThan(0);
});

test("steering catches 95% of scripted loops within three repeats, and interrupts under 2% of healthy runs", async () => {
  const { loops, healthy } = await healthRates(30);
  const mean = (rates) => Object.values(rates).reduce((sum, rate) => sum + rate) / Object.keys(rates).length;
  expect(mean(loops)).toBeGreaterThanOrEqual(0.95);
  expect(mean(healthy)).toBeLessThan(0.02);
});
