// A trigger's `when` is held against severities on one scale, so a sender's own word for one would never match.
import type { Condition } from "../agent/values/conditions.ts";
import type { Fault } from "../agent/values/faults.ts";
import type { Json } from "../agent/values/json.ts";
import { rankOf, readSeverity, SEVERITIES, type Severity } from "./severity.ts";

const BOUNDS = {
  gt: (gap: number) => gap > 0,
  gte: (gap: number) => gap >= 0,
  lt: (gap: number) => gap < 0,
  lte: (gap: number) => gap <= 0,
};

/** Respells each severity, and turns a bound such as `gte` into the list of those within it. */
export function onSeverityScale(when: Condition): { when: Condition; faults: Fault[] } {
  const faults: Fault[] = [];
  const severityOf = (operand: Json): Severity => {
    const text = typeof operand === "string" ? operand : JSON.stringify(operand);
    const severity = readSeverity(text);
    if (severity === "unknown" && text.toLowerCase() !== "unknown") {
      const fix = `Use ${SEVERITIES.join(", ")}, or test the sender's own value under labels or raw.`;
      faults.push({ field: "when", message: `compares severity with "${text}", which is not on the scale`, fix });
    }
    return severity;
  };
  const respelt = (operand: Json): Json =>
    typeof operand === "string" && operand.includes("${") ? operand : severityOf(operand);
  const visit = (condition: Condition): Condition => {
    const { all, any, not, path } = condition;
    if (not) return { not: visit(not) };
    if (all) return { all: all.map(visit) };
    if (any) return { any: any.map(visit) };
    if (path !== "severity" && path !== "input.severity") return condition;
    const { gt, gte, lt, lte, ...result } = condition;
    if (result.equals !== undefined) result.equals = respelt(result.equals);
    if (result.not_equals !== undefined) result.not_equals = respelt(result.not_equals);
    if (Array.isArray(result.in)) result.in = [...new Set(result.in.map(respelt))];
    for (const [name, bound] of Object.entries({ gt, gte, lt, lte })) {
      if (bound === undefined) continue;
      const rank = rankOf(severityOf(bound));
      const within = SEVERITIES.filter((each) => BOUNDS[name as keyof typeof BOUNDS](rankOf(each) - rank));
      const listed = result.in;
      result.in = Array.isArray(listed) ? within.filter((each) => listed.includes(each)) : within;
    }
    return result;
  };
  return { when: visit(when), faults };
}
