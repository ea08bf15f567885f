const SPELLINGS = {
  critical: "critical crit fatal emergency emerg disaster blocker highest urgent page p0 p1 sev0 sev1 s0 s1",
  high: "high error err major severe important p2 sev2 s2",
  medium: "medium med moderate warning warn average normal p3 sev3 s3",
  low: "low minor ticket p4 sev4 s4",
  info: "info information informational notice debug lowest trivial none p5 sev5 s5",
} as const;

export type Severity = keyof typeof SPELLINGS | "unknown";

const BY_SPELLING = new Map(
  Object.entries(SPELLINGS).flatMap(([severity, words]) => words.split(" ").map((word) => [word, severity])),
) as Map<string, Severity>;

/** An alert that does not say how bad it is counts as middling, so that it neither jumps a queue nor sinks in it. */
const RANKS: Record<Severity, number> = { critical: 5, high: 4, medium: 3, unknown: 3, low: 2, info: 1 };

export const SEVERITIES = Object.keys(RANKS) as Severity[];

/** Reads `CRITICAL`, `Sev-1`, `P2 - High`, `severity: low` and a bare level from 0 to 5. `non-critical` names none. */
export function readSeverity(text = ""): Severity {
  const joined = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\b(?:non|not)[\s_-]+[a-z]+/g, "")
    .replace(/^\s*(\d)\s*$/, "p$1")
    .replace(/\b(?:severity|sev|priority|prio|p|s)[\s:_/-]{0,3}(\d)\b/, "p$1");
  const known = joined.split(/[^a-z0-9]+/).map((word) => BY_SPELLING.get(word));
  return known.find((severity) => severity !== undefined) ?? "unknown";
}

/** The first of the texts that is on the scale. */
export function firstSeverity(...texts: (string | undefined)[]): Severity {
  return texts.map((text) => readSeverity(text)).find((severity) => severity !== "unknown") ?? "unknown";
}

export function rankOf(severity: Severity): number {
  return RANKS[severity];
}
