import { expect, test } from "vitest";
import { readLabelledTasks } from "./data.ts";
import { agentFolds, blendLearner, crossValidate, fitBlend } from "./fit.ts";
import { balancedAccuracy, calibration } from "./metrics.ts";

const tasks = readLabelledTasks("tasks");

test("training twice gives the same weights", () => {
  expect(fitBlend(tasks.slice(0, 100))).toEqual(fitBlend(tasks.slice(0, 100)));
});

test("what it learns carries over to agents that were left out", () => {
  expect(balancedAccuracy(crossValidate(tasks, agentFolds(tasks), blendLearner))).toBeGreaterThan(0.75);
});

test("a fold is never scored by a model that saw its agents", () => {
  const remembering = (seen) => (example) => Number(seen.some(({ group }) => group === example.group));
  const scores = crossValidate(tasks, agentFolds(tasks), remembering).map(({ score }) => score);
  expect(scores).toEqual(tasks.map(() => 0));
});

test("always giving the commoner label scores a half", () => {
  expect(balancedAccuracy([true, true, true, false].map((plan) => ({ example: { plan }, score: 1 })))).toBe(0.5);
});

test("calibration error is the gap between confidence and being right", () => {
  expect(calibration([true, false].map((right) => ({ confidence: 0.9, right }))).error).toBeCloseTo(0.4);
});
