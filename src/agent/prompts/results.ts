import type { Call } from "../log/state.ts";
import { sliceText } from "../values/text.ts";

/** The most of one output that the model sees at a time. */
const EXCERPT_CHARS = 6_000;
export const MAX_SQUEEZE = 5;
/** Every excerpt and stub names this function, which is how a prompt is known to need it. */
export const CUT_MARK = "read_output(";

export function excerptChars(squeeze: number): number {
  return EXCERPT_CHARS >> squeeze;
}

/** A page of an output, labelled when there is more. */
export function excerpt(id: string, text: string, limit: number, offset = 0): string {
  const end = offset + limit;
  const page = sliceText(text, offset, end);
  if (end >= text.length) return page;
  const label = `Excerpt: characters ${offset} to ${end} of ${text.length}`;
  return `${page}\n[${label}. Go on with ${CUT_MARK}call_id "${id}", offset ${end}).]`;
}

/** What became of a call, without its id. */
export function describeOutcome(call: Call, limit: number): string {
  switch (call.status) {
    case "ok":
      return excerpt(call.id, call.text ?? "null", limit);
    case "dry_run":
      return "This is a dry run, so the write was not sent. Go on as if it had succeeded.";
    case "queued":
    case "running":
      return "No result yet.";
    case "unknown":
      return `It is not known whether this happened: ${call.error?.message}`;
    default:
      return `Error (${call.error?.code}): ${call.error?.message}`;
  }
}

/** The id comes first because the model cites it as evidence, and many models never see their own calls' ids. */
export function describeResult(call: Call, squeeze: number): string {
  const edit = call.edited
    ? `A person edited the arguments; the call was made with ${JSON.stringify(call.args)}. `
    : "";
  return `[${call.id}] ${edit}${describeOutcome(call, excerptChars(squeeze))}`;
}

export function compactedResult(call: Call | undefined): string {
  if (!call) return "Left out to save space.";
  if (call.status !== "ok" || (call.text?.length ?? 0) < 120) return describeResult(call, MAX_SQUEEZE);
  return `[${call.id}] Left out to save space: ${CUT_MARK}call_id "${call.id}") shows it.`;
}
