import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { orDash } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";

export interface Series {
  name: string;
  /** One for each label, and null where there was nothing to count. */
  values: (number | null)[];
}

interface Props {
  title: string;
  labels: string[];
  series: Series[];
  /** Stacked bars of counts, or lines of shares from 0 to 1. */
  kind: "bars" | "lines";
  show(value: number): string;
}

/** The least even number at or above `most` that has one significant digit, so that its half is whole too. */
function ceiling(most: number): number {
  const unit = Math.max(2, 10 ** Math.floor(Math.log10(most || 1)));
  return Math.max(1, Math.ceil(most / unit)) * unit;
}

export function Chart({ title, labels, series, kind, show }: Props): VNode {
  const [pointed, setPointed] = useState<number>();
  const top =
    kind === "lines"
      ? 1
      : ceiling(Math.max(...labels.map((_, at) => series.reduce((sum, { values }) => sum + (values[at] ?? 0), 0))));
  const readings = (at: number): string =>
    series.map(({ name, values }) => `${name} ${orDash(values[at], show)}`).join(", ");
  const legend = series.map(({ name }, index) => (
    <span key={name} class={`legend series-${index}`}>
      {name}
    </span>
  ));
  return (
    <Card title={title} actions={legend}>
      <div class="chart">
        <div class="scale">
          {[top, top / 2, 0].map((mark) => (
            <span key={mark}>{show(mark)}</span>
          ))}
        </div>
        <div class={`plot ${kind}`} onPointerLeave={() => setPointed(undefined)}>
          {kind === "lines" && (
            <svg viewBox={`0 0 ${labels.length} 1`} preserveAspectRatio="none" aria-hidden="true">
              {series.map(({ name, values }, index) => (
                <polyline
                  key={name}
                  class={`series-${index}`}
                  points={values.flatMap((value, at) => (value === null ? [] : `${at + 0.5},${1 - value}`)).join(" ")}
                />
              ))}
            </svg>
          )}
          {labels.map((label, at) => (
            <div key={at} role="img" aria-label={`${label}: ${readings(at)}`} onPointerEnter={() => setPointed(at)}>
              {series.map(
                ({ name, values: { [at]: value = null } }, index) =>
                  value !== null && (
                    <i
                      key={name}
                      class={`series-${index}`}
                      style={{ [kind === "bars" ? "height" : "bottom"]: `${(value / top) * 100}%` }}
                    />
                  ),
              )}
            </div>
          ))}
        </div>
        <div class="axis">
          {pointed === undefined ? (
            [0, labels.length >> 1, labels.length - 1].map((at) => <span key={at}>{labels[at]}</span>)
          ) : (
            <strong>
              {labels[pointed]}: {readings(pointed)}
            </strong>
          )}
        </div>
      </div>
    </Card>
  );
}
