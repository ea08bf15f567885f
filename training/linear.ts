import { type Features, WORD_BUCKETS } from "../src/agent/routing/features.ts";
import { bucketScale, type Linear, scoreLinear, sigmoid } from "../src/agent/routing/model.ts";
import { shuffled } from "./random.ts";

export interface Sample {
  features: Features;
  target: number;
  weight: number;
}

const EPOCHS = 40;
const MEASURE_RATE = 0.02;
const WORD_RATE = 0.3;
const WORD_DECAY = 0.06;
const MEASURE_DECAY = 0.01;

export const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));

/** Logistic regression by stochastic gradient descent with weight decay, on the given measures and maybe the words. */
export function fitLinear(samples: Sample[], measures: number[], useWords: boolean, seed: number): Linear {
  const model: Linear = {
    bias: 0,
    measures: samples[0]?.features.measures.map(() => 0) ?? [],
    buckets: new Array(useWords ? WORD_BUCKETS : 0).fill(0),
  };
  // Steps are taken as if the measures were centred, without which descent barely converges.
  const means = model.measures.map(
    (_, at) => samples.reduce((sum, s) => sum + (s.features.measures[at] ?? 0), 0) / samples.length,
  );
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const pace = 1 - epoch / EPOCHS;
    for (const { features, target, weight } of shuffled(samples, seed + epoch)) {
      const error = (target - sigmoid(scoreLinear(model, features))) * weight * pace;
      const step = error * MEASURE_RATE * pace;
      model.bias += step;
      for (const at of measures) {
        const change = step * ((features.measures[at] ?? 0) - (means[at] ?? 0));
        model.measures[at] = (model.measures[at] ?? 0) + change;
        model.bias -= change * (means[at] ?? 0);
      }
      if (!useWords) continue;
      const wordStep = error * WORD_RATE * bucketScale(features);
      for (const at of features.buckets) model.buckets[at] = (model.buckets[at] ?? 0) + wordStep;
    }
    model.buckets = model.buckets.map((weight) => weight * (1 - WORD_DECAY * pace));
    model.measures = model.measures.map((weight) => weight * (1 - MEASURE_DECAY * pace));
  }
  return {
    bias: rounded(model.bias, 3),
    measures: model.measures.map((weight) => rounded(weight, 3)),
    buckets: model.buckets.map((weight) => rounded(weight, 1)),
  };
}
