import type { ToolConfig } from "../config/tool.ts";
import type { PlanState } from "../log/state.ts";
import { conditionPaths } from "../values/conditions.ts";
import type { Json } from "../values/json.ts";
import { parsePath, rootOf } from "../values/path.ts";
import { findReferences } from "../values/references.ts";
import { isGoalStep, type PlanStep } from "./schema.ts";

/** The steps that a step waits for. It goes ahead without an `optional` one that does not end `done`. */
export type Dependencies = Map<string, "required" | "optional">;

/** Roots that name no step. */
export const RESERVED_ROOTS = ["input", "item"];

/** A step inside a runbook names its siblings by their short ids. */
export function qualify(step: PlanStep, root: string): string {
  return step.parent === undefined ? root : `${step.parent}/${root}`;
}

/** The roots that a step's own fields name, as written. A reference with a fallback is optional. */
export function namedRoots(step: PlanStep): { root: string; field: string; optional: boolean }[] {
  const templates = { args: step.args, each: step.each, when: step.when, expect: step.expect };
  const texts = isGoalStep(step) ? { title: step.title, purpose: step.purpose } : {};
  const referenced = Object.entries({ ...templates, ...texts }).flatMap(([field, template]) =>
    findReferences(template as Json | undefined).references.map(({ root, fallback }) => ({
      root,
      field,
      optional: fallback !== undefined,
    })),
  );
  const tested = (["when", "expect"] as const).flatMap((field) =>
    conditionPaths(step[field]).map((path) => ({ root: rootOf(path), field, optional: false })),
  );
  const needed = (step.needs ?? []).map((root) => ({ root, field: "needs", optional: false }));
  return [...referenced, ...tested, ...needed].filter(
    ({ root, field }) => field !== "expect" || qualify(step, root) !== step.id,
  );
}

export function dependenciesOf(step: PlanStep, steps: readonly PlanStep[]): Dependencies {
  const dependencies: Dependencies = new Map();
  for (const inner of steps) if (inner.parent === step.id) dependencies.set(inner.id, "optional");
  for (const holder of lineage(step, (id) => steps.find((each) => each.id === id))) {
    for (const { root, optional } of namedRoots(holder)) {
      if (RESERVED_ROOTS.includes(root)) continue;
      const id = qualify(holder, root);
      if (!optional || !dependencies.has(id)) dependencies.set(id, optional ? "optional" : "required");
    }
  }
  return dependencies;
}

/** Whether the plan takes a step's output for an object or a list: by a path into it, or by going through it. */
export function isReadInto(plan: PlanState, id: string): boolean {
  const referenced = (template: unknown): string[] =>
    findReferences(template as Json | undefined).references.map(({ path }) => path);
  const goesInto = (path: string): boolean => (parsePath(path)?.[1] ?? "length") !== "length";
  const names = (holder: PlanStep, paths: string[]): boolean => paths.some((p) => qualify(holder, rootOf(p)) === id);
  const readByStep = plan.steps.values().some(({ step }) => {
    const { answer, ...own } = step;
    const paths = [...referenced(own), ...conditionPaths(step.when), ...conditionPaths(step.expect)];
    const listed = typeof step.each === "string" ? referenced(step.each) : [];
    const inside = { id: "answer", parent: step.id };
    return names(step, [...paths.filter(goesInto), ...listed]) || names(inside, referenced(answer).filter(goesInto));
  });
  return readByStep || names({ id: "answer" }, referenced(plan.answer).filter(goesInto));
}

/** The step, then the runbook steps that contain it, innermost first. */
export function lineage(step: PlanStep, find: (id: string) => PlanStep | undefined): PlanStep[] {
  const parent = step.parent === undefined ? undefined : find(step.parent);
  return parent ? [step, ...lineage(parent, find)] : [step];
}

/** Writes are barriers, and so is a read that may need approval. */
export function isBarrier(step: PlanStep, tools: Map<string, ToolConfig>): boolean {
  const tool = step.tool === undefined ? undefined : tools.get(step.tool);
  return tool !== undefined && (tool.effect === "write" || (tool.approval ?? "never") !== "never");
}

/** A goal step that says nothing of its inputs is taken to build on everything above it. `needs: []` frees it. */
export function waitsForAllAbove(step: PlanStep, tools: Map<string, ToolConfig>): boolean {
  if (isBarrier(step, tools)) return true;
  return isGoalStep(step) && !step.needs && namedRoots(step).every(({ root }) => RESERVED_ROOTS.includes(root));
}

/** Steps that wait on each other, by reference or by barrier, with the first repeated at the end. */
export function findCycle(
  steps: readonly PlanStep[],
  all: readonly PlanStep[],
  tools: Map<string, ToolConfig>,
): string[] | undefined {
  const edges = new Map<string, string[]>();
  for (const [index, step] of steps.entries()) {
    const above = steps.slice(0, index);
    const ordered = waitsForAllAbove(step, tools) ? above : above.filter((other) => isBarrier(other, tools));
    edges.set(step.id, [...dependenciesOf(step, all).keys(), ...ordered.map(({ id }) => id)]);
  }
  const cleared = new Set<string>();
  const visit = (id: string, trail: string[]): string[] | undefined => {
    if (cleared.has(id)) return undefined;
    if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
    for (const next of edges.get(id) ?? []) {
      const cycle = visit(next, [...trail, id]);
      if (cycle) return cycle;
    }
    cleared.add(id);
    return undefined;
  };
  return steps
    .values()
    .map(({ id }) => visit(id, []))
    .find(Boolean);
}
