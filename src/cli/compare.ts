import { isObject } from "../agent/values/json.ts";
import { type Comparison, type NewComparison, WaymarkError } from "../client/index.ts";
import { SetupError } from "../local/setup-error.ts";
import { type Common, connect } from "./connect.ts";
import { readSource } from "./documents.ts";
import { EXIT } from "./exit.ts";
import { isLive, LiveLines, note, print, printJson, printTable } from "./output.ts";

const BAR_CELLS = 30;

export async function compare(file: string, flags: Common & { agent?: string; repeats?: number }): Promise<number> {
  const { value, locate } = readSource(file);
  if (!isObject(value)) throw new SetupError(locate({ field: "", message: "A comparison needs agent and cases" }));
  const body = { ...value, agent: flags.agent ?? value.agent, repeats: flags.repeats ?? value.repeats };
  const { comparisons } = connect(flags);
  let comparison = await comparisons.create(body as NewComparison).catch((error: unknown) => {
    if (!(error instanceof WaymarkError) || error.errors.length === 0) throw error;
    throw new SetupError(error.errors.map(locate).join("\n"));
  });

  let interrupted = false;
  process.on("SIGINT", () => {
    interrupted = true;
  });
  const show = flags.json ? undefined : progressBar();
  for (show?.(comparison); comparison.status === "running"; show?.(comparison)) {
    comparison = await (interrupted ? comparisons.cancel(comparison.id) : comparisons.get(comparison.id, { wait: 1 }));
  }
  if (flags.json) printJson(comparison);
  else printResults(comparison);
  return interrupted ? EXIT.interrupted : comparison.passed ? EXIT.ok : EXIT.failed;
}

function progressBar(): (comparison: Comparison) => void {
  const lines = new LiveLines();
  let shown = -1;
  return ({ progress: { done, total } }) => {
    const filled = Math.round((done / total) * BAR_CELLS);
    if (isLive) lines.draw([`${"█".repeat(filled).padEnd(BAR_CELLS, "░")} ${done} of ${total} runs`]);
    else if (done !== shown) note(`${done} of ${total} runs`);
    shown = done;
  };
}

function printResults({ variants, trials, summary }: Comparison): void {
  const mean = (estimate: { mean: number } | null, digits: number): string => estimate?.mean.toFixed(digits) ?? "-";
  printTable([
    ["VARIANT", "SUCCEEDED", "CALLS", "TOKENS", "SECONDS", "USD"],
    ...variants.map(({ name, successes, runs, tool_calls, tokens, seconds, usd }) => [
      name,
      `${successes} of ${runs}`,
      mean(tool_calls, 1),
      mean(tokens, 0),
      mean(seconds, 2),
      mean(usd, 4),
    ]),
  ]);
  const failures = trials.flatMap((trial) => trial.failures.map((why) => `${trial.variant}, ${trial.case}: ${why}`));
  print(["", ...new Set(failures), summary].join("\n"));
}
