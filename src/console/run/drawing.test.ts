import { expect, test } from "vitest";
import { timeScale } from "./activity.ts";
import { directEdges, layOut, withBarriers } from "./graph-layout.ts";

const tools = [
  { name: "get", effect: "read" },
  { name: "put", effect: "write" },
];

test("reads stand side by side, writes form a chain, and a dropped step holds nothing up", () => {
  const steps = [
    { id: "a", tool: "get" },
    { id: "b", tool: "get" },
    { id: "dropped", tool: "put", status: "obsolete" },
    { id: "c", tool: "put", depends_on: ["a"] },
    { id: "d", tool: "put", depends_on: ["a"] },
    { id: "e", tool: "get" },
  ];
  expect(directEdges(withBarriers(steps, tools)).map((edge) => edge.join(">"))).toEqual(["a>c", "b>c", "c>d", "d>e"]);
});

test("neighbouring concurrent writes stand side by side", () => {
  const steps = ["put", "drop", "drop", "put"].map((tool, index) => ({ id: "abcd"[index], tool }));
  const linked = withBarriers(steps, [...tools, { name: "drop", effect: "write", concurrent: true }]);
  expect(directEdges(linked).map((edge) => edge.join(">"))).toEqual(["a>b", "a>c", "b>d", "c>d"]);
});

test("any step id can be laid out", () => {
  const { corners } = layOut([{ id: "constructor" }, { id: "__proto__", depends_on: ["constructor"] }], false);
  expect(corners.get("__proto__").y).toBeGreaterThan(corners.get("constructor").y);
});

test("an hour's wait leaves most of the timeline to the work, and only overlaps count as parallel", () => {
  const span = (kind, startMs, endMs) => ({ kind, startMs, endMs });
  const spans = [span("read", 0, 60), span("read", 0, 50), span("read", 50, 100), span("wait", 100, undefined)];
  const { place, mostAtOnce } = timeScale(spans, 3_600_000);
  expect(place(100)).toBeGreaterThan(0.8);
  expect([place(50) * 2, place(3_600_000), mostAtOnce]).toEqual([place(100), 1, 2]);
});
