import type { Features } from "./features.ts";

export interface Linear {
  bias: number;
  measures: number[];
  /** One weight for each word bucket, or none. */
  buckets: number[];
}

/** A leaf's value, or `[measure, limit, at or below, above]`. */
export type Tree = number | [number, number, Tree, Tree];

export interface Model {
  /** The measures that it was trained on, so that a test can tell when the weights are stale. */
  measureNames: string[];
  terse: Linear;
  wordy: Linear;
  trees: Tree[];
  /** Turns the blended score into the log-odds of "plan". */
  calibration: { slope: number; offset: number };
  /** Their sum is the logarithm of the number of calls. */
  callTrees: Tree[];
}

export const sigmoid = (score: number): number => 1 / (1 + Math.exp(-score));

/** Word weights are scaled so that a long text does not score higher for its length alone. */
export const bucketScale = (features: Features): number => 1 / Math.sqrt(features.buckets.length + 1);

export function scoreLinear(linear: Linear, features: Features): number {
  let words = 0;
  for (const bucket of features.buckets) words += linear.buckets[bucket] ?? 0;
  const start = linear.bias + words * bucketScale(features);
  return linear.measures.reduce((sum, weight, at) => sum + weight * (features.measures[at] ?? 0), start);
}

export function scoreTrees(trees: Tree[], { measures }: Features): number {
  let sum = 0;
  for (let node of trees) {
    while (typeof node !== "number") node = (measures[node[0]] ?? 0) <= node[1] ? node[2] : node[3];
    sum += node;
  }
  return sum;
}

export type Blend = Pick<Model, "terse" | "wordy" | "trees">;

/** The mean of the trees and of two linear models, which share the vote by the task's length. */
export function scoreBlend({ terse, wordy, trees }: Blend, features: Features): number {
  const share = features.terseness;
  const linear = share * scoreLinear(terse, features) + (1 - share) * scoreLinear(wordy, features);
  return (linear + scoreTrees(trees, features)) / 2;
}

export function planProbability(model: Model, features: Features): number {
  return sigmoid(model.calibration.slope * scoreBlend(model, features) + model.calibration.offset);
}
