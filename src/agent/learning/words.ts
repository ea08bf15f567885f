// For telling which of a plan's words came from its task.
import { asText, type Json, mapLeaves } from "../values/json.ts";
import { splitAtReferences } from "./templates.ts";

const FILLERS = new Set(
  "a an the and or of to in on at by for from with is are was be it its s this that please then if as".split(" "),
);
/** Scripts without spaces are taken a character at a time. */
const WORD = /[\u3040-\u9fff\u0e00-\u0e7f]|(?:(?![\u3040-\u9fff\u0e00-\u0e7f])[\p{L}\p{M}\p{N}])+/gu;

export function leavesOf(value: Json | undefined): string[] {
  const leaves: string[] = [];
  mapLeaves(value ?? null, (leaf) => {
    if (leaf !== null && leaf !== undefined && typeof leaf !== "boolean") leaves.push(asText(leaf));
    return leaf;
  });
  return leaves;
}

/** The leaves of a template, without its references. */
export function literalsOf(template: Json | undefined): string[] {
  const texts = leavesOf(template).map((leaf) => splitAtReferences(leaf).filter((_, index) => index % 2 === 0));
  return texts.map((parts) => parts.join(" ").trim()).filter(Boolean);
}

export function wordsOf(texts: string[]): string[] {
  const words = texts.flatMap((text) => text.normalize("NFKC").toLowerCase().match(WORD) ?? []);
  return words.filter((word) => !FILLERS.has(word));
}
