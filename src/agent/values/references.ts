import { asText, type Json, mapLeaves, tryParseJson } from "./json.ts";
import { lookUp, parsePath, rootOf, type Scope } from "./path.ts";

/** One `${path}` or `${path ?? fallback}` in a string. */
export interface Reference {
  source: string;
  path: string;
  root: string;
  fallback?: Json;
}
/** Something that opens like a reference and is not one. */
interface Malformed {
  malformed: string;
}
type Part = string | Reference | Malformed;

function parseTemplate(text: string): Part[] {
  const parts: Part[] = [];
  let position = 0;
  for (let open = text.indexOf("${"); open !== -1; open = text.indexOf("${", position)) {
    if (open > position && text[open - 1] === "$") {
      parts.push(`${text.slice(position, open)}{`);
      position = open + 2;
      continue;
    }
    if (open > position) parts.push(text.slice(position, open));
    const close = findClosingBrace(text, open + 2);
    position = close === -1 ? text.length : close + 1;
    const source = text.slice(open, position);
    parts.push((close !== -1 && parseReference(source)) || { malformed: source });
  }
  if (position < text.length) parts.push(text.slice(position));
  return parts;
}

function findClosingBrace(text: string, start: number): number {
  let depth = 0;
  let quote: string | undefined;
  for (let i = start; i < text.length; i++) {
    const char = text[i];
    if (quote) {
      if (char === "\\") i++;
      else if (char === quote) quote = undefined;
    } else if (char === '"' || char === "'") quote = char;
    else if (char === "{") depth++;
    else if (char === "}" && depth-- === 0) return i;
  }
  return -1;
}

function parseReference(source: string): Reference | undefined {
  const inner = source.slice(2, -1);
  const split = inner.indexOf("??");
  const path = (split === -1 ? inner : inner.slice(0, split)).trim();
  if (!parsePath(path)) return undefined;
  const reference = { source, path, root: rootOf(path) };
  if (split === -1) return reference;
  const literal = inner.slice(split + 2).trim();
  const fallback = /^'[^']*'$/.test(literal) ? literal.slice(1, -1) : tryParseJson(literal);
  return fallback === undefined ? undefined : { ...reference, fallback };
}

/** Every reference in the strings of a value, and the text of those that do not parse. */
export function findReferences(template: Json | undefined): { references: Reference[]; malformed: string[] } {
  const references: Reference[] = [];
  const malformed: string[] = [];
  mapLeaves(template ?? null, (leaf) => {
    for (const part of typeof leaf === "string" ? parseTemplate(leaf) : []) {
      if (typeof part === "string") continue;
      if ("malformed" in part) malformed.push(part.malformed);
      else references.push(part);
    }
    return leaf;
  });
  return { references, malformed };
}

export interface Filled {
  /** Holds a reference's own text wherever it had no value, so it may be sent on only when `missing` is empty. */
  value: Json;
  missing: string[];
}

/**
 * Replaces references in one pass: a value that itself looks like a reference stays as it is. A string that is one
 * whole reference takes the value's type. A fallback stands in for a missing value and for `null`, except where
 * `isPending` says that the root's value is still to come.
 */
export function fill(template: Json, scope: Scope, isPending: (root: string) => boolean = () => false): Filled {
  const missing: string[] = [];
  const resolve = (part: Part): Json => {
    if (typeof part === "string") return part;
    if (!("malformed" in part) && !isPending(part.root)) {
      const found = lookUp(scope, part.path);
      const value = part.fallback === undefined ? found : (found ?? part.fallback);
      if (value !== undefined) return value;
    }
    const source = "malformed" in part ? part.malformed : part.source;
    missing.push(source);
    return source;
  };
  const value = mapLeaves(template, (leaf) => {
    if (typeof leaf !== "string" || !leaf.includes("${")) return leaf;
    const values = parseTemplate(leaf).map(resolve);
    return values.length === 1 ? (values[0] ?? null) : values.map(asText).join("");
  });
  return { value, missing };
}
