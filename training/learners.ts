import { scoreBlend, scoreLinear, scoreTrees } from "../src/agent/routing/model.ts";
import { type Example, MODEL_LABELLED } from "./data.ts";
import { ALL_MEASURES, blendLearner, fitBlend, type Learner, measuresOf, SEED, toSamples } from "./fit.ts";
import { fitLinear } from "./linear.ts";
import { balancedAccuracy } from "./metrics.ts";
import { fitTrees } from "./trees.ts";

function publicOnly(learner: Learner): Learner {
  return (examples) => learner(examples.filter((example) => example.source !== MODEL_LABELLED));
}

const lengthThreshold: Learner = (examples) => {
  let best = { limit: 0, accuracy: 0 };
  for (let limit = 20; limit <= 1500; limit += 10) {
    const accuracy = balancedAccuracy(examples.map((example) => ({ example, score: example.task.length - limit })));
    if (accuracy > best.accuracy) best = { limit, accuracy };
  }
  return (example) => example.task.length - best.limit;
};

const unweighted = (examples: Example[]): Example[] => examples.map((example) => ({ ...example, source: "" }));

function logistic(measures: number[], useWords: boolean): Learner {
  return (examples) => {
    const linear = fitLinear(toSamples(examples), measures, useWords, SEED);
    return ({ features }) => scoreLinear(linear, features);
  };
}

const boostedTrees: Learner = (examples) => {
  const trees = fitTrees(toSamples(examples), { loss: "logistic", rounds: 150, measures: ALL_MEASURES, seed: SEED });
  return ({ features }) => scoreTrees(trees, features);
};

const blendWithoutTools: Learner = (examples) => {
  const blend = fitBlend(examples, measuresOf("structure", "wording"));
  return ({ features }) => scoreBlend(blend, features);
};

/** The baselines and the alternatives to the shipped model, which are all measured on the same folds. */
export const LEARNERS: Record<string, Learner> = {
  "Baseline: length threshold": publicOnly(lengthThreshold),
  "Baseline: logistic regression on words and structure": publicOnly((examples) =>
    logistic(measuresOf("structure"), true)(unweighted(examples)),
  ),
  "Logistic regression on counts": logistic(ALL_MEASURES, false),
  "Logistic regression on counts and words": logistic(ALL_MEASURES, true),
  "Boosted trees on counts": boostedTrees,
  "Blend without tool matching": blendWithoutTools,
  "Blend without model-labelled tasks": publicOnly(blendLearner),
  Blend: blendLearner,
};
