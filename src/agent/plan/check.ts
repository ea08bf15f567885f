import type { Agent, Strategy } from "../config/agent.ts";
import { templateFaults } from "../config/arguments.ts";
import type { ToolConfig } from "../config/tool.ts";
import { LIMITS } from "../limits.ts";
import { type Checked, type Fault, refuse, suggest, within } from "../values/faults.ts";
import type { Json } from "../values/json.ts";
import { lintSchema } from "../values/json-schema.ts";
import { findReferences } from "../values/references.ts";
import { findCycle, namedRoots, RESERVED_ROOTS } from "./graph.ts";
import { isGoalStep, type Plan, type PlanStep, type Step } from "./schema.ts";

export interface PlanContext {
  agent: Agent;
  /** Holds a model's plan to the kinds of step that its strategy has. */
  strategy?: Strategy;
  /** Ids that earlier versions of the plan have used. New steps may refer to them and may not take them. */
  existing?: readonly string[];
}

export function toolsOf(agent: Agent): Map<string, ToolConfig> {
  return new Map(agent.tools.map((tool) => [tool.name, tool]));
}

/** Checks a whole plan, and gives its steps with runbooks laid out. */
export function checkPlan(plan: Plan, context: PlanContext): Checked<PlanStep[]> {
  const checked = checkSteps(plan, context);
  return checked.ok ? checkOrder(checked.value, checked.value, context.agent) : checked;
}

/** Everything but the order, which for a revision depends on where its steps are placed. */
export function checkSteps(plan: Plan, context: PlanContext): Checked<PlanStep[]> {
  const { agent, existing = [] } = context;
  const limit = agent.planning.max_steps;
  if (plan.steps.length > limit) {
    return refuse("steps", `has ${plan.steps.length} steps, over the limit of ${limit}`, "Merge steps, or use each.");
  }
  const tools = toolsOf(agent);
  const steps = plan.steps.map((step) => callingRunbookByName(step, agent, tools));
  const ids = [...existing, ...steps.map(({ id }) => id)];
  const faults = steps.flatMap((step, index) =>
    within(`steps[${index}]`, [
      ...idFaults(step, ids.slice(0, existing.length + index)),
      ...kindFaults(step, context, tools),
      ...referenceFaults(step, ids),
    ]),
  );
  faults.push(...answerFaults(plan.answer, ids));
  return faults.length > 0 ? { ok: false, faults: faults.slice(0, 20) } : layOut(steps, agent, tools);
}

/** `unfinished` are the steps still to run, in order; `all` also holds the finished ones. */
export function checkOrder(unfinished: PlanStep[], all: PlanStep[], agent: Agent): Checked<PlanStep[]> {
  const cycle = findCycle(unfinished, all, toolsOf(agent));
  if (!cycle) return { ok: true, value: all };
  return refuse(
    "steps",
    `form a cycle and would wait for each other for ever: ${cycle.join(" waits for ")}`,
    "List each step after those that it uses. A write waits for every step above it, and steps below wait for it.",
  );
}

function callingRunbookByName(step: Step, agent: Agent, tools: Map<string, ToolConfig>): Step {
  const { tool, ...rest } = step;
  return tool !== undefined && !tools.has(tool) && Object.hasOwn(agent.runbooks, tool)
    ? { ...rest, runbook: tool }
    : step;
}

function idFaults({ id }: Step, earlier: string[]): Fault[] {
  if ([...RESERVED_ROOTS, "secrets"].includes(id)) {
    return [{ field: "id", message: `"${id}" is reserved`, fix: "Choose another id." }];
  }
  return earlier.includes(id) ? [{ field: "id", message: `"${id}" is already used`, fix: "Choose a new id." }] : [];
}

function kindFaults(step: Step, { agent, strategy }: PlanContext, tools: Map<string, ToolConfig>): Fault[] {
  const faults = step.output_schema ? lintSchema(step.output_schema, "output_schema") : [];
  const add = (field: string, message: string, fix: string): number => faults.push({ field, message, fix });
  if (step.each !== undefined && step.tool === undefined) add("each", "works only on a call step", "Give a tool.");
  if (isGoalStep(step)) {
    if (strategy === "rewoo" || strategy === "dag") {
      add("tool", `is required under the ${strategy} strategy`, "Name a tool, or leave this work to the final answer.");
    } else if (step.args && Object.keys(step.args).length > 0) add("tool", "is required with args", "Name the tool.");
    else if (!step.title && !step.purpose) add("title", "is required for a step with no tool", "Say what it is to do.");
    return faults;
  }
  if (step.model !== undefined) add("model", "applies only to a goal step", "Remove it.");
  if (step.runbook !== undefined) {
    if (step.tool !== undefined) add("runbook", "cannot go with tool", "Keep one of them.");
    if (!Object.hasOwn(agent.runbooks, step.runbook)) {
      add("runbook", `"${step.runbook}" is not a runbook`, suggest(step.runbook, Object.keys(agent.runbooks)));
    }
    return faults;
  }
  const tool = tools.get(step.tool ?? "");
  if (strategy === "stepwise") add("tool", "is not used under the stepwise strategy", "Give each step a title only.");
  else if (!tool) add("tool", `"${step.tool}" is not a tool`, suggest(step.tool ?? "", [...tools.keys()]));
  else faults.push(...within("args", templateFaults(tool, step.args ?? {})));
  return faults;
}

function referenceFaults(step: Step, ids: string[]): Fault[] {
  const faults = (["args", "each", "when", "expect"] as const).flatMap((field) =>
    malformedFaults(field, step[field] as Json | undefined),
  );
  if (typeof step.each === "string" && findReferences(step.each).references[0]?.source !== step.each) {
    faults.push({ field: "each", message: "must be a list or one reference", fix: 'Write it as "${step.items}".' });
  }
  for (const { root, field } of namedRoots(step)) {
    if (root === "input" && field !== "needs") continue;
    if (root === "item") {
      if (step.each !== undefined && (field === "args" || field === "when")) continue;
      faults.push({ field, message: "uses item", fix: "item exists only in the args and when of a step with each." });
    } else if (root === step.id) faults.push({ field, message: "refers to its own step", fix: "Use an earlier one." });
    else if (!ids.includes(root)) faults.push(unknownRoot(field, root, ids));
  }
  return faults;
}

function answerFaults(answer: Json | undefined, ids: string[]): Fault[] {
  const unknown = findReferences(answer).references.filter(({ root }) => root !== "input" && !ids.includes(root));
  return [...malformedFaults("answer", answer), ...unknown.map(({ root }) => unknownRoot("answer", root, ids))];
}

function malformedFaults(field: string, template: Json | undefined): Fault[] {
  return findReferences(template).malformed.map((text) => ({
    field,
    message: `has a malformed reference, ${text.slice(0, 80)}`,
    fix: 'Write ${step.path} or ${step.path ?? "default"}, and $${ for a literal ${.',
  }));
}

function unknownRoot(field: string, root: string, ids: string[]): Fault {
  return { field, message: `refers to "${root}", which is not a step`, fix: suggest(root, ["input", ...ids]) };
}

function layOut(steps: Step[], agent: Agent, tools: Map<string, ToolConfig>): Checked<PlanStep[]> {
  const laidOut: PlanStep[] = [];
  const add = (step: PlanStep, depth: number): boolean => {
    const runbook = step.runbook === undefined ? undefined : agent.runbooks[step.runbook];
    if (runbook && depth >= LIMITS.runbookDepth) return false;
    const fits = (runbook?.steps ?? []).every((written) => {
      const inner = callingRunbookByName(written, agent, tools);
      const on_error = inner.on_error ?? step.on_error;
      return add({ ...inner, id: `${step.id}/${inner.id}`, parent: step.id, ...(on_error && { on_error }) }, depth + 1);
    });
    laidOut.push(runbook?.answer === undefined ? step : { ...step, answer: runbook.answer });
    return fits && laidOut.length <= LIMITS.steps;
  };
  if (steps.every((step) => add(step, 0))) return { ok: true, value: laidOut };
  return refuse(
    "steps",
    `call runbooks more than ${LIMITS.runbookDepth} deep, or come to more than ${LIMITS.steps} steps`,
    "A runbook may not call itself.",
  );
}
