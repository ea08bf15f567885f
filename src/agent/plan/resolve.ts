// Turns a step's templates into the calls that it stands for, as far as the values are known.
import { bindArguments } from "../config/arguments.ts";
import type { ToolConfig } from "../config/tool.ts";
import { LIMITS } from "../limits.ts";
import { isFinished, type RunState } from "../log/state.ts";
import { type Condition, conditionPaths, judge } from "../values/conditions.ts";
import { asText, canonical, type Json, type JsonObject } from "../values/json.ts";
import { rootOf, type Scope } from "../values/path.ts";
import { fill, findReferences } from "../values/references.ts";
import { lineage, qualify } from "./graph.ts";
import type { PlanStep } from "./schema.ts";

/** What references can see. */
export interface World {
  input: Json;
  step(id: string): PlanStep | undefined;
  output(id: string): Json | undefined;
  /** The step's output is still to come. */
  isPending(id: string): boolean;
}

export function worldOf({ run, plan }: RunState): World {
  return {
    input: run.input,
    step: (id) => plan?.steps.get(id)?.step,
    output: (id) => {
      const each = plan?.steps.get(id);
      return each?.status === "done" ? each.output : undefined;
    },
    isPending: (id) => {
      const each = plan?.steps.get(id);
      return each !== undefined && !isFinished(each);
    },
  };
}

export interface View {
  scope: Scope;
  isPending(root: string): boolean;
}

/** The names as a step inside the runbook step `parent` sees them; with no parent, as the plan's own steps do. */
export function viewFrom(world: World, parent: string | undefined): View {
  const caller = parent === undefined ? undefined : world.step(parent);
  const outer = caller && viewFrom(world, caller.parent);
  const passed = caller?.args && outer && fill(caller.args, outer.scope, outer.isPending);
  const inputPending = passed ? passed.missing.length > 0 : (outer?.isPending("input") ?? false);
  const input = passed ? passed.value : outer ? outer.scope("input") : world.input;
  const id = (root: string): string => qualify({ id: root, parent }, root);
  return {
    scope: (root) => (root !== "input" ? world.output(id(root)) : inputPending ? undefined : input),
    isPending: (root) => (root === "input" ? inputPending : root !== "item" && world.isPending(id(root))),
  };
}

export interface ResolvedCall {
  args: JsonObject;
  /** References with no value. A call that has any must not be sent. */
  missing: string[];
  /** Its `when` cannot be judged yet. */
  conditional: boolean;
}

type Unusable = { kind: "skip" | "fail"; reason: string };
export type Resolution = Unusable | { kind: "calls"; calls: ResolvedCall[]; items?: (number | null)[] };

export function resolveStep(world: World, step: PlanStep, tool: ToolConfig | undefined): Resolution {
  let conditional = false;
  for (const holder of lineage(step, world.step).reverse()) {
    if (holder === step && rootsOf(step.when).includes("item")) continue;
    const verdict = judgeWhen(holder.when, viewFrom(world, holder.parent));
    if (typeof verdict === "object") return verdict;
    conditional ||= verdict === "later";
  }
  const view = viewFrom(world, step.parent);
  const resolveCall = (from: View, undecided: boolean): ResolvedCall | Unusable => {
    const { value, missing } = fill(step.args ?? {}, from.scope, from.isPending);
    const { args, problem } = bindArguments(tool, value as JsonObject, world.input);
    return problem ? { kind: "fail", reason: problem } : { args, missing, conditional: undecided };
  };

  const list = step.each === undefined ? undefined : fill(step.each, view.scope, view.isPending);
  if (!list || list.missing.length > 0) {
    const call = resolveCall({ ...view, isPending: (root) => root === "item" || view.isPending(root) }, conditional);
    if ("kind" in call) return call;
    return { kind: "calls", calls: [{ ...call, missing: [...(list?.missing ?? []), ...call.missing] }] };
  }
  if (!Array.isArray(list.value)) return { kind: "fail", reason: `each needs a list, and ${step.each} is not one.` };
  if (list.value.length > LIMITS.items) {
    return { kind: "fail", reason: `each has ${list.value.length} items, over the limit of ${LIMITS.items}.` };
  }

  const calls: ResolvedCall[] = [];
  const positions = new Map<string, number>();
  const items: (number | null)[] = [];
  let chars = 0;
  for (const item of list.value) {
    const itemView = { ...view, scope: (root: string) => (root === "item" ? item : view.scope(root)) };
    const verdict = judgeWhen(step.when, itemView);
    const call = typeof verdict === "object" ? verdict : resolveCall(itemView, conditional || verdict === "later");
    if ("kind" in call) {
      if (call.kind === "fail") return { kind: "fail", reason: `Item ${items.length}: ${call.reason}` };
      items.push(null);
      continue;
    }
    const key = canonical(call.args);
    if (!positions.has(key)) {
      positions.set(key, calls.push(call) - 1);
      chars += key.length;
    }
    if (chars > LIMITS.eachChars) {
      return { kind: "fail", reason: `The arguments of its calls come to over ${LIMITS.eachChars} characters.` };
    }
    items.push(positions.get(key) ?? null);
  }
  return { kind: "calls", calls, items };
}

function rootsOf(condition: Condition | undefined): string[] {
  const referenced = findReferences(condition as Json | undefined).references.map(({ root }) => root);
  return [...conditionPaths(condition).map(rootOf), ...referenced];
}

function judgeWhen(when: Condition | undefined, view: View): "holds" | "later" | Unusable {
  if (!when) return "holds";
  if (rootsOf(when).some(view.isPending)) return "later";
  const verdict = judge(when, view.scope);
  if (typeof verdict === "object") return { kind: "fail", reason: `Its when cannot be judged: ${verdict.undecided}.` };
  return verdict ? "holds" : { kind: "skip", reason: "Its when is false." };
}

/** Why a step's output is a surprise, if its `expect` does not hold. */
export function unmetExpectation(world: World, step: PlanStep, output: Json): string | undefined {
  if (!step.expect) return undefined;
  const { scope } = viewFrom(world, step.parent);
  const verdict = judge(step.expect, (root) => (qualify(step, root) === step.id ? output : scope(root)));
  if (verdict === true) return undefined;
  return `It was expected that ${JSON.stringify(step.expect)}, but ${verdict ? verdict.undecided : "that is false"}.`;
}

/** A goal step's title and purpose, with the references in them filled in. */
export function resolvedTitle(state: RunState, step: PlanStep): string {
  const { scope } = viewFrom(worldOf(state), step.parent);
  return asText(fill([step.title, step.purpose].filter(Boolean).join(": "), scope).value);
}
