import type { Paginate } from "../../agent/config/connections.ts";
import { LIMITS } from "../../agent/limits.ts";
import { asText, isObject, type Json } from "../../agent/values/json.ts";
import { lookUp, scopeOf } from "../../agent/values/path.ts";
import { ToolFailure } from "../failure.ts";
import { redact } from "../redact.ts";
import { isSuccess, type Reply } from "./exchange.ts";
import type { HttpRequest } from "./request.ts";

const DEFAULT_PAGES = 10;

/** Joins the pages as `{items, pages, truncated}`. A page that fails fails the call: no list looks whole that is not. */
export async function collectPages(
  first: HttpRequest,
  paginate: Paginate,
  send: (request: HttpRequest) => Promise<Reply>,
  redactPaths: string[] | undefined,
): Promise<Json> {
  const lists: Json[][] = [];
  const seen = new Set<string>();
  const joined = (reason?: string): Json => ({
    truncated: reason !== undefined,
    ...(reason && { note: `The list is incomplete: ${reason}. Narrow the request to see the rest.` }),
    pages: lists.length,
    items: lists.flat(),
  });
  let bytes = 0;
  for (let request = first; ; ) {
    seen.add(identify(request));
    const reply = await send(request);
    if (!isSuccess(reply)) return lists.length === 0 ? reply.body : joined(`a page gave HTTP ${reply.status}`);
    bytes += reply.bytes;
    if (bytes > LIMITS.outputBytes) return joined("it reached the size limit");
    const items = itemsOf(redact(reply.body, redactPaths), paginate);
    lists.push(items);
    const next = paginate.cursor ? byCursor(first, reply, paginate) : byLink(request, reply);
    // A feed such as Okta's log always links onward, and ends with an empty page.
    if (!next || (!paginate.cursor && items.length === 0)) return joined();
    if (next.url.origin !== first.url.origin) return joined("the next page is on another host");
    if (seen.has(identify(next))) return joined("the service repeated a page");
    if (lists.length >= (paginate.max_pages ?? DEFAULT_PAGES)) return joined("it reached the page limit");
    request = next;
  }
}

function identify({ url, body }: HttpRequest): string {
  return JSON.stringify([url.href, body]);
}

function itemsOf(page: Json, { items: path }: Paginate): Json[] {
  const items = path && page !== null ? lookUp(scopeOf(page), path) : page;
  if (Array.isArray(items) || items === null) return items ?? [];
  const keys = isObject(page) ? ` Its keys are: ${Object.keys(page).slice(0, 20).join(", ")}.` : "";
  throw new ToolFailure("tool_misconfigured", `The reply has no list at paginate.items (${path ?? "not set"}).${keys}`);
}

function byCursor(first: HttpRequest, reply: Reply, paginate: Paginate): HttpRequest | undefined {
  const cursor = lookUp(scopeOf(reply.body), paginate.cursor ?? "");
  if (cursor === undefined || cursor === null || cursor === "" || cursor === false) return undefined;
  if (paginate.param === undefined && typeof cursor === "string" && /^https?:\/\//i.test(cursor)) {
    return at(first, cursor);
  }
  const param = paginate.param ?? "cursor";
  if (paginate.in !== "query" && isObject(first.body)) {
    return { ...first, body: withMember(first.body, first.form ? [param] : param.split("."), cursor) };
  }
  const url = new URL(first.url);
  url.searchParams.set(param, asText(cursor));
  return { ...first, url };
}

function withMember(holder: Json | undefined, [key, ...rest]: string[], value: Json): Json {
  if (key === undefined) return value;
  const members = isObject(holder) ? holder : {};
  return { ...members, [key]: withMember(members[key], rest, value) };
}

function at(request: HttpRequest, link: string): HttpRequest {
  const url = URL.parse(link, request.url.href);
  if (!url) throw new ToolFailure("tool_failed", "The reply's link to its next page is not a URL.");
  return { ...request, url };
}

function byLink(request: HttpRequest, reply: Reply): HttpRequest | undefined {
  for (const [, target = "", parameters = ""] of (reply.headers.get("link") ?? "").matchAll(/<([^<>]*)>([^<]*)/g)) {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i.exec(parameters) ?? [];
    if ((quoted ?? bare ?? "").toLowerCase().split(/\s+/).includes("next")) return at(request, target);
  }
  return undefined;
}
