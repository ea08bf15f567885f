import assert from "node:assert/strict";
import { bareLoop, langGraph, workflows } from "../contenders/peers.ts";
import { waymark } from "../contenders/waymark.ts";
import type { Lane, Rig } from "../rig/rig.ts";
import { atMost, median, type Row, ratio, type Settings, whole } from "../rig/table.ts";
import { chain, chainScript } from "../tasks/chain.ts";

const CONTENDERS = [waymark, langGraph, workflows, bareLoop];

/** Each contender's median. They take turns, so that a slow moment of the machine falls on all alike. */
async function race(lanes: Lane[], steps: number, repeats: number): Promise<number[]> {
  const times = lanes.map((): number[] => []);
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const [index, lane] of lanes.entries()) {
      const { ms, scene } = await lane(chainScript(steps), false);
      assert.deepEqual([scene.exchanges.length, scene.toolCalls.length], [steps + 1, steps]);
      times[index]?.push(ms);
      // What a contender does after it has answered must not be charged to the next one.
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
  return times.map(median);
}

export async function overhead(rig: Rig, { repeats }: Settings): Promise<Row[]> {
  const lanes: Lane[] = [];
  for (const start of CONTENDERS) lanes.push(await rig.lane(await rig.once(start), chain));
  await race(lanes, 10, repeats ?? 10);

  const rows: Row[] = [];
  const perStep: number[] = [];
  for (const [steps, usualRepeats] of [
    [10, 15],
    [100, 5],
  ] as const) {
    const [ours = NaN, graph = NaN, flow = NaN, bare = NaN] = await race(lanes, steps, repeats ?? usualRepeats);
    const against = (peer: string, ms: number): Row => ({
      measure: `Reactive run of ${steps} steps: time against ${peer}`,
      figures: `${whole(ours)} ms, ${whole(ms)} ms`,
    });
    rows.push(
      { ...against("LangGraph", graph), ...atMost(ours / graph, 1) },
      { ...against("Workflows", flow), ...atMost(ours / flow, 0.5) },
      { ...against("the bare loop", bare), ...ratio(ours / bare) },
    );
    perStep.push(ours / steps);
  }
  const [short = NaN, long = NaN] = perStep;
  const figures = `${long.toFixed(1)} ms, ${short.toFixed(1)} ms`;
  return [...rows, { measure: "Time per step at 100 steps against 10", figures, ...atMost(long / short, 1.25) }];
}
