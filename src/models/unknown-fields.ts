// Gathers the fields of a streamed message that only its provider understands, such as reasoning and signatures.
import { isObject, type Json, type JsonObject } from "../agent/values/json.ts";

const PROSE_FIELDS = new Set(["reasoning", "reasoning_content", "thinking", "text", "summary"]);

/** Adds to `kept` whatever `piece` holds beyond the `known` fields. */
export function keepUnknown(kept: JsonObject, piece: JsonObject, known: ReadonlySet<string>): void {
  for (const key in piece) {
    const value = piece[key];
    if (known.has(key) || key === "__proto__" || value === undefined || isPadding(key, value)) continue;
    kept[key] = join(key, kept[key], value);
  }
}

/** DeepSeek wants `reasoning_content` back even when it is empty. */
function isPadding(key: string, value: Json): boolean {
  return (
    value === null || (value === "" && key !== "reasoning_content") || (Array.isArray(value) && value.length === 0)
  );
}

function join(key: string, before: Json | undefined, next: Json): Json {
  if (next === null) return before ?? null;
  if (typeof before === "string" && typeof next === "string") {
    // Prose arrives in pieces, while a label or a signature may be repeated whole in every chunk.
    return before === next && !PROSE_FIELDS.has(key) ? before : before + next;
  }
  if (Array.isArray(before) && Array.isArray(next)) return next.reduce(append, before);
  return isObject(before) && isObject(next) ? joinObjects(before, next) : next;
}

function joinObjects(before: JsonObject, next: JsonObject): JsonObject {
  const joined = Object.entries(next).map(([key, value]) => [key, join(key, before[key], value)]);
  return { ...before, ...Object.fromEntries(joined) };
}

/** One block of reasoning streams as many list items with the same index and type, and must go back as one. */
function append(items: Json[], next: Json): Json[] {
  const last = items.at(-1);
  const continues =
    isObject(last) &&
    isObject(next) &&
    next.index !== undefined &&
    last.index === next.index &&
    last.type === next.type &&
    (!last.id || !next.id || last.id === next.id) &&
    ("text" in last || "summary" in last);
  if (continues) items[items.length - 1] = joinObjects(last, next);
  else items.push(next);
  return items;
}
