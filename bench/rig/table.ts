export interface Row {
  measure: string;
  figures: string;
  /** Without a target, the row is there for comparison. */
  target?: { text: string; met: boolean };
  result?: string;
}

export interface Settings {
  /** Overrides each measure's own number of repeats. */
  repeats?: number;
  serial: boolean;
  verbose: boolean;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export const whole = (value: number): string => Math.round(value).toLocaleString("en-US");

export function ratio(value: number): Pick<Row, "result"> {
  return { result: value.toFixed(2) };
}

export function atMost(value: number, limit: number, digits = 2): Pick<Row, "result" | "target"> {
  return { result: value.toFixed(digits), target: { text: `at most ${limit}`, met: value <= limit } };
}

export function atLeast(value: number, limit: number): Pick<Row, "result" | "target"> {
  return { ...ratio(value), target: { text: `at least ${limit}`, met: value >= limit } };
}

export function markdown(header: string[], rows: string[][]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function resultsTable(rows: Row[]): string {
  return markdown(
    ["Measure", "Figures", "Result", "Target", "Verdict"],
    rows.map(({ measure, figures, result = "", target }) => {
      return [measure, figures, result, target?.text ?? "", target ? (target.met ? "met" : "**missed**") : ""];
    }),
  );
}
