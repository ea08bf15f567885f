import { isObject, type Json } from "../values/json.ts";

/** Decayed counts for one kind of task: runs, their tool calls, and the runs that took `LONG_CALLS` or more. */
export type KindStats = { runs: number; calls: number; long: number };

/** Each run keeps this share of the past, so the counts describe about the last ten runs. */
export const DECAY = 0.9;
export const LONG_CALLS = 5;
/** The trained model counts for as much as this many runs. */
const MODEL_RUNS = 3;

export function recordRun(stats: KindStats | undefined, calls: number): KindStats {
  return {
    runs: (stats?.runs ?? 0) * DECAY + 1,
    calls: (stats?.calls ?? 0) * DECAY + calls,
    long: (stats?.long ?? 0) * DECAY + Number(calls >= LONG_CALLS),
  };
}

/** The model's `estimate` of a mean, moved towards the `total` that was seen over `runs` runs. */
export function withPrior(estimate: number, total: number, runs: number): number {
  return (estimate * MODEL_RUNS + total) / (MODEL_RUNS + runs);
}

const KIND_CHARS = 48;
const READ_CHARS = 200;
const COURTESIES = new Set(
  "please pls hi hey hello kindly can could would will you i we need want like to d".split(" "),
);
const ARTICLES = new Set("the a an my our this that all every".split(" "));
const PARTICLES = new Set("up down out off back over is are many much".split(" "));
const PLAIN_WORD = /^[\p{L}\p{M}]+$/u;

function tokens(text: string): string[] {
  const start = text.slice(0, READ_CHARS).normalize("NFKC");
  return start.split(/[\s,:;!?'’"“”()[\]。、]+|\.(?:\s|$)/).filter(Boolean);
}

function textAt(value: Json | undefined, key: string): string | undefined {
  const member = isObject(value) ? value[key] : undefined;
  return typeof member === "string" ? member.slice(0, READ_CHARS).trim() || undefined : undefined;
}

/** The verb, and its object where the grammar shows a common noun: "the invoice" or "order 41", but never "dana". */
function leadingWords(task: string): string {
  const words = tokens(task);
  const at = words.findIndex((word) => PLAIN_WORD.test(word) && !COURTESIES.has(word.toLowerCase()));
  const [verb, ...rest] = at < 0 ? [] : words.slice(at);
  if (!verb) return "other";
  if (/^[\u3040-\u9fff]/.test(verb)) return verb.slice(0, 2);
  const kind = [verb];
  if (PARTICLES.has(rest[0]?.toLowerCase() ?? "")) kind.push(...rest.splice(0, 1));
  const [next = "", after = ""] = rest;
  const noun = ARTICLES.has(next.toLowerCase()) ? after : /\d/.test(after) ? next : "";
  if (/^\p{Ll}+$/u.test(noun)) kind.push(noun);
  return kind.join(" ");
}

function titleWords(title: string | undefined): string {
  const words = tokens(title ?? "").filter((word) => PLAIN_WORD.test(word));
  const end = words.findIndex((word, at) => at > 0 && /^(on|in|for|at|from)$/i.test(word));
  return words.slice(0, end < 0 ? 3 : Math.min(end, 3)).join(" ");
}

/** A short key that tasks of one kind share, whichever names and ids they hold. */
export function taskKind(task: string, input: Json | undefined): string {
  const alert = textAt(isObject(input) ? input.labels : undefined, "alertname") ?? titleWords(textAt(input, "title"));
  const kind = [textAt(input, "kind"), alert].filter(Boolean).join(":") || leadingWords(task);
  return kind.toLowerCase().slice(0, KIND_CHARS).toWellFormed();
}
