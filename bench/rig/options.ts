import { SetupError } from "../../src/local/setup-error.ts";

export function wholeNumber(flag: string, text: string, least: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new SetupError(`--${flag} takes a whole number from ${least} up, not "${text}".`);
}

/** Reads a flag that may be repeated or hold a list with commas. */
export function choices<Name extends string>(flag: string, given: string[], known: Name[]): Name[] {
  const names = given.flatMap((each) => each.split(",")).map((name) => name.trim() as Name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new SetupError(`--${flag} has no "${unknown}". Choose from ${known.join(", ")}.`);
  return [...new Set(names)];
}
