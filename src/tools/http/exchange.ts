import { LIMITS } from "../../agent/limits.ts";
import { type Json, nestsDeeperThan, tryParseJson } from "../../agent/values/json.ts";
import { connectionFailure, TOO_LARGE, ToolFailure } from "../failure.ts";
import { encodeBody, type HttpRequest } from "./request.ts";

export interface Reply {
  status: number;
  headers: Headers;
  body: Json;
  bytes: number;
  /** Why the body could not be read, although the status is known. */
  unread?: ToolFailure;
}

/** Sends one request and follows no redirect. Throws a `ToolFailure` only when no status came back. */
export async function exchange(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
  const init = { method: request.method, headers: request.headers, body: encodeBody(request), signal };
  const response = await fetch(request.url.href, { ...init, redirect: "manual" }).catch((error: unknown) => {
    throw connectionFailure(error, signal);
  });
  const { status, headers } = response;
  try {
    const bytes = await readBytes(response);
    return { status, headers, body: decodeBody(bytes, headers.get("content-type") ?? ""), bytes: bytes.length };
  } catch (error) {
    const unread = error instanceof ToolFailure ? error : connectionFailure(error, signal);
    return { status, headers, body: null, bytes: 0, unread };
  }
}

export function isSuccess({ status }: Reply): boolean {
  return status >= 200 && status < 300;
}

async function readBytes(response: Response): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  // Leaving the loop cancels the stream, so an endless reply costs no more than the limit.
  for await (const chunk of response.body ?? []) {
    length += chunk.length;
    if (length > LIMITS.outputBytes) {
      throw new ToolFailure("output_too_large", `The reply ${TOO_LARGE}. Ask for less: add a filter or a limit.`);
    }
    chunks.push(chunk);
  }
  const bytes = new Uint8Array(length);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

function decodeBody(bytes: Uint8Array, contentType: string): Json {
  const text = decodeText(bytes, contentType);
  if (text.includes("\0") || /^(image\/(?!svg)|audio\/|video\/|application\/(pdf|zip|gzip))/i.test(contentType)) {
    return { omitted: "The reply is not text.", content_type: contentType, bytes: bytes.length };
  }
  if (text.trim() === "") return null;
  // Services often mislabel JSON, but plain text that happens to be "007" or "true" stays text.
  const parsed = /json/i.test(contentType) || /^\s*[{[]/.test(text) ? tryParseJson(text) : undefined;
  if (parsed === undefined) return text;
  if (!nestsDeeperThan(parsed, LIMITS.nesting)) return parsed;
  throw new ToolFailure("output_too_large", `The reply nests deeper than ${LIMITS.nesting} levels.`);
}

const BYTE_ORDER_MARKS: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be", "239,187": "utf-8" };
const utf8 = new TextDecoder();

function decodeText(bytes: Uint8Array, contentType: string): string {
  const charset = BYTE_ORDER_MARKS[`${bytes[0]},${bytes[1]}`] ?? /charset=["']?([\w-]+)/i.exec(contentType)?.[1];
  try {
    return (charset && charset !== "utf-8" ? new TextDecoder(charset) : utf8).decode(bytes);
  } catch {
    // The label names no known charset.
    return utf8.decode(bytes);
  }
}
