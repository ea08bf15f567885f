import { scoreTrees, sigmoid, type Tree } from "../src/agent/routing/model.ts";
import { rounded, type Sample } from "./linear.ts";
import { shuffled } from "./random.ts";

const DEPTH = 4;
const RATE = 0.07;
const LEAF_PENALTY = 8;
const MIN_LEAF_CURVATURE = 2;
const BINS = 24;

interface Point extends Sample {
  /** For each measure, how many of its limits lie below the value. */
  bins: number[];
  score: number;
  gradient: number;
  curvature: number;
}

/** Limits that lie just above evenly spaced quantiles of a measure. */
function limitsOf(samples: Sample[], measure: number): number[] {
  const values = samples.map(({ features }) => features.measures[measure] ?? 0).sort((a, b) => a - b);
  const quantiles = Array.from({ length: BINS }, (_, bin) => values[Math.floor((bin * values.length) / BINS)] ?? 0);
  return [...new Set(quantiles.map((value) => rounded(value + 0.006, 2)))];
}

function grow(points: Point[], measures: number[], limits: number[][], depth: number): Tree {
  const gradient = points.reduce((sum, point) => sum + point.gradient, 0);
  const curvature = points.reduce((sum, point) => sum + point.curvature, 0);
  const worth = (g: number, c: number): number => (g * g) / (c + LEAF_PENALTY);
  let best = { worth: worth(gradient, curvature), measure: -1, bin: 0 };
  for (const measure of depth < DEPTH ? measures : []) {
    const gradients = new Float64Array(BINS + 1);
    const curvatures = new Float64Array(BINS + 1);
    for (const point of points) {
      const bin = point.bins[measure] ?? 0;
      gradients[bin] = (gradients[bin] ?? 0) + point.gradient;
      curvatures[bin] = (curvatures[bin] ?? 0) + point.curvature;
    }
    for (let bin = 0, g = 0, c = 0; bin < BINS; bin++) {
      g += gradients[bin] ?? 0;
      c += curvatures[bin] ?? 0;
      if (Math.min(c, curvature - c) < MIN_LEAF_CURVATURE) continue;
      const split = worth(g, c) + worth(gradient - g, curvature - c);
      if (split > best.worth) best = { worth: split, measure, bin };
    }
  }
  const { measure, bin } = best;
  if (measure < 0) return rounded((RATE * gradient) / (curvature + LEAF_PENALTY), 3);
  const side = (above: boolean): Tree => {
    const members = points.filter((point) => (point.bins[measure] ?? 0) > bin === above);
    return grow(members, measures, limits, depth + 1);
  };
  return [measure, limits[measure]?.[bin] ?? 0, side(false), side(true)];
}

export interface Boosting {
  loss: "logistic" | "squared";
  rounds: number;
  measures: number[];
  seed: number;
}

/** Gradient-boosted trees. Each sees a random half of the measures. */
export function fitTrees(samples: Sample[], { loss, rounds, measures, seed }: Boosting): Tree[] {
  const limits = samples[0]?.features.measures.map((_, measure) => limitsOf(samples, measure)) ?? [];
  const points = samples.map(({ features, target, weight }): Point => {
    const bins = features.measures.map((value, at) => limits[at]?.filter((limit) => limit < value).length ?? 0);
    return { features, target, weight, bins, score: 0, gradient: 0, curvature: 0 };
  });
  return Array.from({ length: rounds }, (_, round) => {
    for (const point of points) {
      const predicted = loss === "logistic" ? sigmoid(point.score) : point.score;
      point.gradient = (point.target - predicted) * point.weight;
      point.curvature = (loss === "logistic" ? predicted * (1 - predicted) : 1) * point.weight;
    }
    const tree = grow(points, shuffled(measures, seed + round).slice(0, Math.ceil(measures.length / 2)), limits, 0);
    for (const point of points) point.score += scoreTrees([tree], point.features);
    return tree;
  });
}
