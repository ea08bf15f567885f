import { MEASURE_GROUPS, MEASURE_NAMES } from "../src/agent/routing/features.ts";
import { type Blend, type Model, scoreBlend, sigmoid } from "../src/agent/routing/model.ts";
import { type Example, MODEL_LABELLED } from "./data.ts";
import { fitLinear, rounded, type Sample } from "./linear.ts";
import { shuffled } from "./random.ts";
import { fitTrees } from "./trees.ts";

export const SEED = 1;
const FOLDS = 5;

export function measuresOf(...groups: (keyof typeof MEASURE_GROUPS)[]): number[] {
  return groups.flatMap((group) => Object.keys(MEASURE_GROUPS[group]).map((name) => MEASURE_NAMES.indexOf(name)));
}
export const ALL_MEASURES = measuresOf("structure", "wording", "tools");

/**
 * Each label of each source weighs the square root of its size, so that no source drowns the rest and a source's
 * style says little about its label. Both labels then weigh the same in all, and the mean weight is 1.
 */
export function toSamples(examples: Example[]): Sample[] {
  const cellOf = (example: Example): string => `${example.source} ${example.plan}`;
  const cells = Map.groupBy(examples, cellOf);
  const raw = (example: Example): number =>
    (example.source === MODEL_LABELLED ? 2 : 1) / Math.sqrt((cells.get(cellOf(example))?.length ?? 0) + 10);
  const total = (plan: boolean): number => examples.reduce((sum, e) => sum + (e.plan === plan ? raw(e) : 0), 0);
  const [react, plan] = [total(false), total(true)];
  return examples.map((example) => ({
    features: example.features,
    target: Number(example.plan),
    weight: (raw(example) * examples.length) / 2 / (example.plan ? plan : react),
  }));
}

/** A linear model for the tasks of one length, among which both labels weigh the same. */
function fitExpert(samples: Sample[], measures: number[], share: (terseness: number) => number): Blend["terse"] {
  const shared = samples
    .filter(({ features }) => share(features.terseness) > 0.05)
    .map((sample) => ({ ...sample, weight: sample.weight * share(sample.features.terseness) }));
  const total = (target: number): number => shared.reduce((sum, s) => sum + (s.target === target ? s.weight : 0), 0);
  const totals = [total(0), total(1)];
  const scale = (target: number): number => shared.length / 2 / (totals[target] ?? 1);
  return fitLinear(
    shared.map((s) => ({ ...s, weight: s.weight * scale(s.target) })),
    measures,
    true,
    SEED,
  );
}

export function fitBlend(examples: Example[], measures: number[] = ALL_MEASURES): Blend {
  const samples = toSamples(examples);
  return {
    terse: fitExpert(samples, measures, (terseness) => terseness),
    wordy: fitExpert(samples, measures, (terseness) => 1 - terseness),
    trees: fitTrees(samples, { loss: "logistic", rounds: 150, measures, seed: SEED }),
  };
}

export function fitCalls(examples: Example[]): Model["callTrees"] {
  const samples = toSamples(examples).map((sample, at) => ({ ...sample, target: Math.log(examples[at]?.calls ?? 1) }));
  return fitTrees(samples, { loss: "squared", rounds: 80, measures: ALL_MEASURES, seed: SEED });
}

export interface Scored {
  example: Example;
  score: number;
}
export type Learner = (examples: Example[]) => (example: Example) => number;

export const blendLearner: Learner = (examples) => {
  const blend = fitBlend(examples);
  return ({ features }) => scoreBlend(blend, features);
};

/** Scores each fold with a model trained on everything else. */
export function crossValidate(examples: Example[], folds: Example[][], learner: Learner): Scored[] {
  return folds.flatMap((fold) => {
    const held = new Set(fold);
    const score = learner(examples.filter((example) => !held.has(example)));
    return fold.map((example) => ({ example, score: score(example) }));
  });
}

export function randomFolds(examples: Example[]): Example[][] {
  return [...Map.groupBy(shuffled(examples, SEED), (_, at) => at % FOLDS).values()];
}

export function sourceFolds(examples: Example[]): Example[][] {
  return [...Map.groupBy(examples, (example) => example.source).values()];
}

/** Folds that keep each agent's tasks together. */
export function agentFolds(examples: Example[]): Example[][] {
  const agents = [...new Set(examples.map((example) => example.group))];
  return [...Map.groupBy(examples, (example) => agents.indexOf(example.group) % FOLDS).values()];
}

/** Platt scaling, by gradient descent. */
export function fitCalibration(scored: Scored[]): Model["calibration"] {
  const samples = toSamples(scored.map(({ example }) => example));
  let [slope, offset] = [1, 0];
  for (let round = 0; round < 500; round++) {
    let [slopeStep, offsetStep] = [0, 0];
    samples.forEach(({ target, weight }, at) => {
      const score = scored[at]?.score ?? 0;
      const error = ((target - sigmoid(slope * score + offset)) * weight) / samples.length;
      slopeStep += error * score;
      offsetStep += error;
    });
    slope += slopeStep;
    offset += offsetStep;
  }
  return { slope: rounded(slope, 3), offset: rounded(offset, 3) };
}

/** The shipped model. It is calibrated on sources and agents that the scoring model had not seen, as in real use. */
export function fitModel(examples: Example[]): Model {
  const own = examples.filter((example) => example.source === MODEL_LABELLED);
  const published = examples.filter((example) => example.source !== MODEL_LABELLED);
  const unseen = crossValidate(examples, [...sourceFolds(published), ...agentFolds(own)], blendLearner);
  return {
    measureNames: MEASURE_NAMES,
    ...fitBlend(examples),
    calibration: fitCalibration(unseen),
    callTrees: fitCalls(examples),
  };
}
