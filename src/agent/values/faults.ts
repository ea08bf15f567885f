import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { asText, isBigNumber, type Json } from "./json.ts";
import { shorten } from "./text.ts";

/** One thing wrong with some input. `message` reads on from `field`: "budget.turns" "must be a number". */
export interface Fault {
  field: string;
  message: string;
  fix?: string;
}

export type Checked<T> = { ok: true; value: T } | { ok: false; faults: Fault[] };

export function refuse(field: string, message: string, fix?: string): { ok: false; faults: Fault[] } {
  return { ok: false, faults: [{ field, message, fix }] };
}

export function describeFault({ field, message, fix }: Fault): string {
  return `${field ? `${field} ` : ""}${message}.${fix ? ` ${fix}` : ""}`;
}

export function joinField(parent: string, child: PropertyKey): string {
  if (typeof child === "number") return `${parent}[${child}]`;
  return parent && child !== "" ? `${parent}.${String(child)}` : parent || String(child);
}

/** The same faults, seen from the object that holds the checked value under `parent`. */
export function within(parent: string, faults: Fault[]): Fault[] {
  return faults.map((fault) => ({ ...fault, field: joinField(parent, fault.field) }));
}

/** Names the nearest valid choice, or lists the choices when none is near. */
export function suggest(given: string, choices: readonly string[]): string {
  if (choices.length === 0) return "There are none to choose from.";
  const typed = given.slice(0, 100).toLowerCase();
  const nearest = closest(typed, choices);
  if (distance(typed, nearest) <= Math.max(2, typed.length / 2)) return `Did you mean "${nearest}"?`;
  return `The nearest is "${nearest}". Choose from: ${shorten(choices.join(", "), 600)}.`;
}

/** Validates with zod, and words what is wrong for the person or model who has to correct it. */
export function check<T>(schema: z.ZodType<T>, value: unknown, field = ""): Checked<T> {
  const knownKeys = new Map<string, string[]>();
  const result = schema.safeParse(value, {
    reportInput: true,
    error: (issue) => {
      // Only here does zod show which object refused the key. The message is the handle for finding it again.
      if (issue.code !== "unrecognized_keys" || !(issue.inst instanceof z.ZodObject)) return undefined;
      const keys = Object.keys(issue.inst.shape);
      knownKeys.set(keys.join(), keys);
      return keys.join();
    },
  });
  if (result.success) return { ok: true, value: result.data };
  const faults = result.error.issues.flatMap((issue) => toFaults(issue, field, knownKeys));
  // A misspelt key explains the "is required" beside it, so it goes first.
  faults.sort((a, b) => Number(b.message === UNKNOWN_KEY) - Number(a.message === UNKNOWN_KEY));
  return { ok: false, faults: faults.slice(0, 20) };
}

const UNKNOWN_KEY = "is not a known field";

function toFaults(issue: z.core.$ZodIssue, parent: string, knownKeys: Map<string, string[]>): Fault[] {
  const field = issue.path.reduce<string>(joinField, parent);
  // Null is how many languages write a field that was not given.
  if (issue.input === null && field && (issue.code === "invalid_type" || issue.code === "invalid_value")) {
    return [{ field, message: `must be ${describeKind(issue)}, not null`, fix: "Give a value, or leave it out." }];
  }
  if (issue.input === undefined && issue.code !== "custom" && issue.code !== "unrecognized_keys") {
    return [{ field, message: "is required", fix: "Add it." }];
  }
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.slice(0, 20).map((key) => ({
        field: joinField(field, shorten(key, 100)),
        message: UNKNOWN_KEY,
        fix: suggest(key, knownKeys.get(issue.message) ?? []),
      }));
    case "invalid_value":
      return [wrongChoice(field, issue.input, issue.values)];
    case "invalid_type":
      if (isBigNumber(issue.input) && ["number", "int"].includes(issue.expected)) {
        return [{ field, message: "is too large a number" }];
      }
      return [{ field, message: `must be ${typeName(issue.expected)}, not ${typeName(typeOf(issue.input))}` }];
    case "invalid_key":
      return [{ field, message: `is not a valid name: it ${issue.issues[0]?.message}` }];
    case "invalid_union": {
      const fitting = issue.errors.filter((issues) => !issues.some(isWrongKind));
      const best = fitting.toSorted((a, b) => a.length - b.length)[0];
      if (best) return best.flatMap((inner) => toFaults(inner, field, knownKeys));
      const forms = issue.errors.flat().filter(isWrongKind).map(describeKind);
      return [{ field, message: forms.length > 0 ? `must be ${forms.join(" or ")}` : issue.message }];
    }
    case "too_big":
      return [{ field, message: describeBound(issue.origin, issue.inclusive ? "at most" : "under", issue.maximum) }];
    case "too_small":
      return [{ field, message: describeBound(issue.origin, issue.inclusive ? "at least" : "over", issue.minimum) }];
    default:
      return [{ field, message: issue.message }];
  }
}

type WrongKind = z.core.$ZodIssueInvalidType | z.core.$ZodIssueInvalidValue;

function isWrongKind(issue: z.core.$ZodIssue): issue is WrongKind {
  return issue.path.length === 0 && (issue.code === "invalid_type" || issue.code === "invalid_value");
}

function describeKind(issue: WrongKind): string {
  return issue.code === "invalid_type" ? typeName(issue.expected) : listValues(issue.values);
}

function wrongChoice(field: string, given: unknown, values: readonly unknown[]): Fault {
  return { field, message: `must be ${listValues(values)}`, fix: suggest(asText(given as Json), values.map(String)) };
}

function listValues(values: readonly unknown[]): string {
  const listed = values.map((value) => JSON.stringify(value)).join(", ");
  return values.length > 1 ? `one of ${listed}` : listed;
}

function describeBound(origin: string, relation: string, limit: number | bigint): string {
  if (origin !== "string" && origin !== "array") return `must be ${relation} ${limit}`;
  if (relation === "at least" && limit === 1) return "must not be empty";
  return `must have ${relation} ${limit} ${origin === "string" ? "characters" : "items"}`;
}

function typeOf(value: unknown): string {
  if (isBigNumber(value)) return "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function typeName(type: string): string {
  const names: Record<string, string> = {
    null: "null",
    int: "a whole number",
    array: "a list",
    object: "an object",
    record: "an object",
    boolean: "true or false",
  };
  return names[type] ?? `a ${type}`;
}
