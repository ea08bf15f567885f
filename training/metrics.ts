import type { Scored } from "./fit.ts";

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The mean of the two labels' recalls, where a score of 0 or more says "plan". With one label, its recall. */
export function balancedAccuracy(scored: Scored[]): number {
  const byLabel = [...Map.groupBy(scored, ({ example }) => example.plan).values()];
  return mean(byLabel.map((group) => mean(group.map(({ example, score }) => Number(score >= 0 === example.plan)))));
}

/** The mean balanced accuracy of the sources with at least ten tasks of each label, so that each counts the same. */
export function meanOverSources(scored: Scored[]): number {
  const sources = [...Map.groupBy(scored, ({ example }) => example.source).values()];
  const hasTen = (group: Scored[], plan: boolean): boolean => group.filter((s) => s.example.plan === plan).length >= 10;
  return mean(sources.filter((group) => hasTen(group, true) && hasTen(group, false)).map(balancedAccuracy));
}

export interface Band {
  from: number;
  tasks: number;
  confidence: number;
  right: number;
}

/** How often decisions were right in each tenth of confidence, and the expected calibration error. */
export function calibration(outcomes: { confidence: number; right: boolean }[]): { bands: Band[]; error: number } {
  const groups = Map.groupBy(outcomes, ({ confidence }) => Math.floor(confidence * 10) / 10);
  const bands = [...groups].map(([from, group]) => ({
    from,
    tasks: group.length,
    confidence: mean(group.map((outcome) => outcome.confidence)),
    right: mean(group.map((outcome) => Number(outcome.right))),
  }));
  const gaps = bands.reduce((sum, band) => sum + band.tasks * Math.abs(band.confidence - band.right), 0);
  return { bands: bands.sort((a, b) => a.from - b.from), error: gaps / outcomes.length };
}
