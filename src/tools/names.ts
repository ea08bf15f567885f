import { isControlFunction } from "../agent/prompts/functions.ts";

const LONGEST = 64;

/** A name that every provider accepts and that is neither taken nor a control function's. It joins `taken`. */
export function claimName(wanted: string, prefix: string, taken: Set<string>): string {
  const isFree = (name: string): boolean => !taken.has(name) && !isControlFunction(name);
  const unaccented = wanted.normalize("NFKD").replace(/\p{M}/gu, "");
  const plain = unaccented.replace(/[^\w-]+/g, "_").replace(/^_+|_+$/g, "") || "tool";
  let name = plain.slice(0, LONGEST);
  for (let count = 1; !isFree(name); count++) {
    const suffix = count === 1 ? "" : `_${count}`;
    name = `${prefix}_${plain}`.slice(0, LONGEST - suffix.length) + suffix;
  }
  taken.add(name);
  return name;
}
