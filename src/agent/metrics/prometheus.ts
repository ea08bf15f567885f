// Prometheus's text format. Everything is a gauge, since deleting a run lowers the sums.
import type { Figures, Metrics } from "./figures.ts";

type Sample = [labels: Record<string, string>, value: number | null];
type Outcome = Figures["outcomes"]["planned"];

function one(read: (figures: Figures) => number | null): (figures: Figures) => Sample[] {
  return (figures) => [[{}, read(figures)]];
}

function byPlanning(field: keyof Outcome, labels: Sample[0] = {}): (figures: Figures) => Sample[] {
  return ({ outcomes }) => [
    [{ planned: "true", ...labels }, outcomes.planned[field]],
    [{ planned: "false", ...labels }, outcomes.unplanned[field]],
  ];
}

const STATUSES = ["succeeded", "failed", "cancelled"] as const;

const FAMILIES: [name: string, help: string, samples: (figures: Figures) => Sample[]][] = [
  ["runs", "Ended runs.", (figures) => STATUSES.flatMap((status) => byPlanning(status, { status })(figures))],
  ["planning_rate", "Share of runs that planned.", one((f) => f.planning_rate)],
  ["plan_adherence", "Mean share of a first plan's steps that went as written.", one((f) => f.plan_adherence)],
  ["plan_adjustments", "Revisions of plans.", one((f) => f.plan_adjustments.revisions)],
  ["plans_abandoned", "Plans given up.", one((f) => f.plan_adjustments.abandoned)],
  ["success_rate", "Share of runs that succeeded.", byPlanning("success_rate")],
  ["run_mean_seconds", "Mean working time of a run.", byPlanning("mean_seconds")],
  ["tokens", "Tokens used.", byPlanning("tokens")],
  ["cost_usd", "Cost of the runs with prices.", byPlanning("usd")],
  ["routing_misses", "Runs that began by reacting and turned to planning.", one((f) => f.routing_misses.count)],
  ["approval_waits", "Approval requests that were answered or expired.", one((f) => f.approval_waits.count)],
  ["approval_wait_seconds", "Time that those requests were open.", one((f) => f.approval_waits.seconds)],
];

export function prometheusText({ groups }: Metrics): string {
  const lines = FAMILIES.flatMap(([name, help, samples]) => [
    `# HELP waymark_${name} ${help}`,
    `# TYPE waymark_${name} gauge`,
    ...groups.flatMap(({ agent, version, period, ...figures }) =>
      samples(figures).flatMap(([labels, value]) => {
        const pairs = Object.entries({ agent, version, period, ...labels }).flatMap(([label, text]) => {
          return text === undefined ? [] : [`${label}=${JSON.stringify(String(text))}`];
        });
        return value === null ? [] : [`waymark_${name}{${pairs.join(",")}} ${value}`];
      }),
    ),
  ]);
  return `${lines.join("\n")}\n`;
}
