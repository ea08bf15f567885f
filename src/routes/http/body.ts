import { LIMITS } from "../../agent/limits.ts";
import { type Json, nestsDeeperThan, parseJson, repeatedKey } from "../../agent/values/json.ts";
import { shorten } from "../../agent/values/text.ts";
import { Problem } from "../../problems.ts";

/** Stops reading as soon as the body is over the limit. */
export async function readBytes(request: Request, limit: number = LIMITS.bodyBytes): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of request.body ?? []) {
    length += chunk.length;
    if (length > limit) {
      throw new Problem("body_too_large", `The body is over the limit of ${limit} bytes.`, {
        field: "body",
        fix: "Send less.",
      });
    }
    chunks.push(chunk);
  }
  const bytes = new Uint8Array(length);
  chunks.reduce((offset, chunk) => {
    bytes.set(chunk, offset);
    return offset + chunk.length;
  }, 0);
  return bytes;
}

function malformed(detail: string, fix: string): Problem {
  return new Problem("malformed_body", detail, { field: "body", fix });
}

/** UTF-8, unless the bytes show UTF-16 (as Windows PowerShell saves) or the content type names another charset. */
export function decodeText(bytes: Uint8Array, contentType?: string | null): string {
  const [first, second] = bytes;
  const little = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const big = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  const declared = first === 0xef ? undefined : /charset="?([\w-]+)/i.exec(contentType ?? "")?.[1];
  const charset = little ? "utf-16le" : big ? "utf-16be" : (declared ?? "utf-8");
  try {
    return new TextDecoder(charset, { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    throw malformed(`The body is not valid ${charset} text.`, "Save it as UTF-8, or name its charset in Content-Type.");
  }
}

export function parseBody(text: string): Json {
  let value: Json;
  try {
    value = parseJson(text);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    throw malformed(`The body is not valid JSON: ${(error as Error).message}`, hintFor(text, (error as Error).message));
  }
  if (nestsDeeperThan(value, LIMITS.nesting)) throw tooDeep();
  return value;
}

function tooDeep(): Problem {
  return malformed(`The body nests more than ${LIMITS.nesting} levels deep.`, "Flatten it.");
}

function hintFor(text: string, cause: string): string {
  if (cause.includes("control character")) return "Inside a string, write a line break as \\n and a tab as \\t.";
  if (cause.includes("escaped character")) return "Inside a string, write a backslash as \\\\.";
  if (/^\s*```/.test(text)) return "Remove the Markdown fence (```) around it.";
  if (/^\s*'/.test(text)) return "The shell passed its single quotes on. Put the JSON in a file and use -d @file.";
  if (/[{,]\s*[“”]/.test(text)) return 'Replace the curly quotes with straight ones (").';
  if (/,\s{0,200}[}\]]/.test(text)) return "Remove the comma before a closing bracket.";
  if (/^[ \t]*(\/\/|\/\*|#)/m.test(text)) return "JSON has no comments; remove them.";
  return 'Send one JSON object, with its keys and strings in double quotes: {"key": "value"}.';
}

/** The body as JSON whatever its content type says, since `curl -d` calls everything a form. */
export async function readJson(request: Request): Promise<Json> {
  const text = decodeText(await readBytes(request), request.headers.get("content-type"));
  if (text.trim() === "") {
    // A PUT of an empty file, as a failed export leaves, must not replace a definition with the defaults.
    if (request.method === "PUT") throw malformed("The body is empty.", "Send the definition as JSON.");
    return {};
  }
  const value = parseBody(text);
  // The last would win unseen, and it may be `approval` or `dry_run`.
  const repeated = repeatedKey(text);
  if (repeated === undefined) return value;
  throw malformed(`One object has the key "${shorten(repeated, 100)}" twice.`, "Keep one of them.");
}
