import assert from "node:assert/strict";
import { waymark } from "../contenders/waymark.ts";
import type { Rig } from "../rig/rig.ts";
import { inOrder, type Workload } from "../rig/scene.ts";
import { atMost, median, type Row, type Settings, whole } from "../rig/table.ts";
import { readTool } from "../tasks/task.ts";

/** Three chains that cross. Running it level by level would take 3,200 ms, and one step at a time 4,500. */
const STEPS: Record<string, { ms: number; needs: string[] }> = {
  a1: { ms: 800, needs: [] },
  b1: { ms: 100, needs: [] },
  c1: { ms: 300, needs: [] },
  a2: { ms: 100, needs: ["a1"] },
  b2: { ms: 700, needs: ["b1"] },
  c2: { ms: 300, needs: ["c1", "b1"] },
  a3: { ms: 300, needs: ["a2", "c2"] },
  b3: { ms: 200, needs: ["b2"] },
  c3: { ms: 800, needs: ["c2"] },
  b4: { ms: 500, needs: ["b3", "a2"] },
  end: { ms: 400, needs: ["a3", "b4", "c3"] },
};

function earliestEnd(id: string): number {
  const { ms = NaN, needs = [] } = STEPS[id] ?? {};
  return ms + Math.max(0, ...needs.map(earliestEnd));
}

const steps = Object.entries(STEPS).map(([id, { needs }]) => ({ id, tool: "work", args: { id }, needs }));
const workload: Workload = {
  agent: {
    planning: { rules: [{ runbook: "graph" }] },
    runbooks: { graph: { steps, answer: "${end.id}" } },
    tools: [readTool("work", "Do a piece of work.", { id: "Which piece" }, "{id}")],
  },
  task: "Do the work.",
  world: () => ({ call: (_tool, args) => args }),
  toolMs: (_tool, { id }) => STEPS[String(id)]?.ms ?? NaN,
};

export async function criticalPath(rig: Rig, { repeats = 5 }: Settings): Promise<Row[]> {
  const lane = await rig.lane(await rig.once(waymark), workload);
  await lane(inOrder([]), false);
  const times: number[] = [];
  while (times.length < repeats) {
    const { ms, scene } = await lane(inOrder([]), true);
    assert.equal(scene.toolCalls.length, steps.length);
    times.push(ms);
  }
  const [ms, ideal] = [median(times), earliestEnd("end")];
  const measure = `Plan of ${steps.length} uneven calls: time against its critical path`;
  return [{ measure, figures: `${whole(ms)} ms, ${whole(ideal)} ms`, ...atMost(ms / ideal, 1.05, 3) }];
}
