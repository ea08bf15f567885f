// Results go to standard output and everything else to standard error, so that a pipe gets only the result.
import { styleText } from "node:util";

type Style = Parameters<typeof styleText>[0];

export const isLive = process.stderr.isTTY === true && process.env.TERM !== "dumb";

/** Text from tools and models could otherwise move the cursor, or reorder what an approver reads. */
export function harmless(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escaped);
}

/** A call in full. Characters with no shape are spelt out, so that a value cannot pose as another. */
export function callText({ tool, args }: { tool: string; args: unknown }): string {
  return `${tool} ${JSON.stringify(args).replace(/\p{Cf}/gu, escaped)}`;
}

function escaped(char: string): string {
  return char.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string): string {
  return harmless(text).replace(/\s+/g, " ").trim();
}

export function print(text: string): void {
  process.stdout.write(`${harmless(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0));
}

export function note(text: string, style?: Style): void {
  process.stderr.write(`${paint(harmless(text), style)}\n`);
}

export function paint(text: string, style?: Style): string {
  return style ? styleText(style, text, { stream: process.stderr }) : text;
}

/** Aligned in a terminal, and separated by tabs in a pipe. */
export function printTable(rows: string[][]): void {
  const cells = rows.map((row) => row.map(oneLine));
  const widths = cells.reduce((most, row) => row.map((cell, at) => Math.max(cell.length, most[at] ?? 0)), [0]);
  for (const row of cells) {
    const aligned = row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  ");
    print(process.stdout.isTTY ? aligned.trimEnd() : row.join("\t"));
  }
}

/** Lines at the bottom of a terminal that are drawn again in place. */
export class LiveLines {
  #drawn = 0;

  /** Wrapping is off meanwhile, so that each line takes one row. */
  draw(lines: string[]): void {
    const up = this.#drawn > 0 ? `\x1b[${this.#drawn}A` : "";
    process.stderr.write(`${up}\r\x1b[J\x1b[?7l${lines.map((line) => `${line}\n`).join("")}\x1b[?7h`);
    this.#drawn = lines.length;
  }

  /** Keeps what is drawn, so that other text can follow it. */
  release(): void {
    this.#drawn = 0;
  }
}
