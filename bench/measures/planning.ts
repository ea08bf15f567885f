// What planning saves against a reactive agent with parallel calls, and what `auto` costs when there is nothing to plan.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { waymark } from "../contenders/waymark.ts";
import type { Played, Rig } from "../rig/rig.ts";
import { inOrder } from "../rig/scene.ts";
import { atLeast, atMost, median, type Row, ratio, type Settings, whole } from "../rig/table.ts";
import { messageTokens, schemaTokens, writtenTokens } from "../rig/tokens.ts";
import { lookup, offboarding, triage } from "../tasks/company.ts";
import { research } from "../tasks/research.ts";
import { SEQUENTIAL, type Way, waysToDo } from "./ways.ts";

/** Overlapping runs start this far apart, so that their short bursts of work seldom meet. */
const STAGGER_MS = 370;

async function allWays(rig: Rig): Promise<{ name: string; ways: [Way, ...Way[]] }[]> {
  const all = [];
  for (const task of [triage, offboarding, research]) all.push({ name: task.name, ways: await waysToDo(rig, task) });
  return all;
}

async function oneCall(rig: Rig, mode: "auto" | "never"): Promise<(paced: boolean) => Promise<Played>> {
  const lane = await rig.lane(await rig.once(waymark), { ...lookup, agent: { ...lookup.agent, planning: { mode } } });
  return async (paced) => {
    const played = await lane(inOrder([...lookup.turns, lookup.answer]), paced);
    assert.equal(played.scene.toolCalls.length, 1);
    return played;
  };
}

function profile(label: string, { scene }: Played): void {
  const calls = scene.exchanges.map(({ request, reply }) => {
    const [system = 0, ...others] = request.messages.map(messageTokens);
    const rest = others.reduce((sum, count) => sum + count, 0);
    return `  system ${system}, schemas ${schemaTokens(request)}, messages ${rest}, written ${writtenTokens(reply)}`;
  });
  console.error([label, ...calls].join("\n"));
}

export async function tokens(rig: Rig, { verbose }: Settings): Promise<Row[]> {
  const rows: Row[] = [];
  const compare = (measure: string, ours: Played, theirs: Played, limit?: number): void => {
    const [spent, base] = [ours.scene.tokens(), theirs.scene.tokens()];
    const figures = `${whole(spent)}, ${whole(base)} (model calls: ${ours.scene.exchanges.length}, ${theirs.scene.exchanges.length})`;
    rows.push({ measure, figures, ...(limit ? atMost(spent / base, limit) : ratio(spent / base)) });
  };
  for (const { name, ways } of await rig.once(allWays)) {
    const [baseline, ...others] = ways;
    for (const { label, sample, target } of others) {
      compare(`${name}, ${label}: tokens against the baseline`, sample, baseline.sample, target?.tokens);
    }
    for (const { label, sample } of ways) if (verbose && label !== SEQUENTIAL) profile(`${name}, ${label}`, sample);
  }
  const [auto, never] = [await oneCall(rig, "auto"), await oneCall(rig, "never")];
  compare("One-call task, `auto`: tokens against `never`", await auto(false), await never(false), 1.15);
  return rows;
}

export async function planning(rig: Rig, { repeats = 3, serial }: Settings): Promise<Row[]> {
  const tasks = await rig.once(allWays);
  const medians = new Map<Way, number>();
  const time = async (way: Way): Promise<void> => {
    const times: number[] = [];
    while (times.length < (way.label === SEQUENTIAL ? 1 : repeats)) times.push((await way.play()).ms);
    medians.set(way, median(times));
  };
  const everyWay = tasks.flatMap(({ ways }) => ways);
  if (serial) for (const way of everyWay) await time(way);
  else await Promise.all(everyWay.map((way, index) => sleep(index * STAGGER_MS).then(() => time(way))));

  return tasks.flatMap(({ name, ways: [baseline, ...others] }) =>
    others.map((way) => {
      const [ms = NaN, base = NaN] = [medians.get(way), medians.get(baseline)];
      return {
        measure: `${name}, ${way.label}: speed against the baseline`,
        figures: `${whole(ms)} ms, ${whole(base)} ms`,
        ...(way.target ? atLeast(base / ms, way.target.speed) : ratio(base / ms)),
      };
    }),
  );
}

export async function auto(rig: Rig, { repeats = 3 }: Settings): Promise<Row[]> {
  const modes = [await oneCall(rig, "auto"), await oneCall(rig, "never")];
  const times = modes.map((): number[] => []);
  for (const play of modes) await play(false);
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const [index, play] of modes.entries()) times[index]?.push((await play(true)).ms);
  }
  const [routed = NaN, never = NaN] = times.map(median);
  const figures = `${whole(routed)} ms, ${whole(never)} ms`;
  return [{ measure: "One-call task, `auto`: time against `never`", figures, ...atMost(routed / never, 1.03, 3) }];
}
