import { round, sum } from "../report/history.ts";
import type { Estimate } from "./schema.ts";

const Z = 1.959964;
/** Student's t at 97.5% for the first degrees of freedom, where the series below is poor. */
const SMALL_T = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.306, 2.2622];

function studentT(df: number): number {
  return SMALL_T[df - 1] ?? Z + 2.372272 / df + 2.822499 / df ** 2 + 2.55585 / df ** 3;
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

/** Wilson's interval, which stays honest at 0 and at 100%. */
export function shareEstimate(successes: number, runs: number): Estimate {
  if (runs === 0) return null;
  const centre = (successes + Z ** 2 / 2) / (runs + Z ** 2);
  const half = (Z * Math.sqrt((successes * (runs - successes)) / runs + Z ** 2 / 4)) / (runs + Z ** 2);
  return { mean: round(successes / runs), low: round(Math.max(0, centre - half)), high: round(centre + half) };
}

/** Student's interval, for amounts that cannot be negative. One value gives no interval. */
export function meanEstimate(values: number[], digits = 4): Estimate {
  const n = values.length;
  if (n === 0) return null;
  const centre = mean(values);
  if (n === 1) return { mean: round(centre, digits), low: null, high: null };
  const half = studentT(n - 1) * Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (n - 1) / n);
  const low = Math.max(0, centre - half);
  return { mean: round(centre, digits), low: round(low, digits), high: round(centre + half, digits) };
}

/** The chance of each total of `count` scores drawn from `scores`, indexed by the total. */
function drawTotals(scores: number[], count: number): Float64Array {
  const ways = Array.from({ length: count + 1 }, () => new Float64Array(sum(scores) + 1));
  ways[0]?.set([1]);
  for (const score of scores) {
    for (let drawn = count; drawn > 0; drawn--) {
      const [from, to] = [ways[drawn - 1], ways[drawn]] as [Float64Array, Float64Array];
      for (let total = score; total < to.length; total++) to[total] = (to[total] ?? 0) + (from[total - score] ?? 0);
    }
  }
  const totals = ways[count] as Float64Array;
  const all = totals.reduce((a, b) => a + b);
  return totals.map((each) => each / all);
}

function convolve(a: Float64Array, b: Float64Array): Float64Array {
  const result = new Float64Array(a.length + b.length - 1);
  for (const [j, chance] of b.entries()) {
    if (chance === 0) continue;
    for (let i = 0; i < a.length; i++) result[i + j] = (result[i + j] ?? 0) + (a[i] ?? 0) * chance;
  }
  return result;
}

/**
 * The exact rank-sum test, with values ranked only against those of the same case, so that a hard case does not drown
 * a steady difference. Gives the two-sided p-value, and whether the first sample ranks higher.
 */
export function rankTest(cases: [number[], number[]][]): { p: number; higher: boolean } {
  let chances: Float64Array = Float64Array.of(1);
  let observed = 0;
  let expected = 0;
  for (const [first, second] of cases) {
    const all = [...first, ...second];
    // Twice the mid-rank, which keeps ties whole.
    const scores = all.map((value) => sum(all.map((other) => Math.sign(value - other) + 1)) - 1);
    observed += sum(scores.slice(0, first.length));
    expected += first.length * (all.length - 1);
    const totals = drawTotals(scores, first.length);
    chances = convolve(chances, totals.subarray(0, totals.findLastIndex(Boolean) + 1));
  }
  const distance = Math.abs(observed - expected);
  const p = chances.reduce((tail, chance, total) => tail + (Math.abs(total - expected) >= distance ? chance : 0), 0);
  return { p: Math.min(1, p), higher: observed > expected };
}
