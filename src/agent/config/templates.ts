// The templates of a connection. Unlike a plan's references they reach secrets, so only an admin writes them.
import { isObject, type Json } from "../values/json.ts";
import { type Path, parsePath } from "../values/path.ts";
import { findReferences } from "../values/references.ts";
import type { ToolConfig } from "./tool.ts";

export interface ArgumentSlot {
  kind: "argument";
  /** Empty for `${args}`, which is all of them. */
  path: Path;
  fallback?: Json;
  quoted: boolean;
}
export type TemplatePart =
  | { kind: "text"; text: string }
  | { kind: "secret"; name: string }
  | { kind: "malformed"; source: string }
  | ArgumentSlot;

const TOKEN = /(\$\$\{|\$\{(?:"(?:[^"\\]|\\.)*"|[^}"])*\}?|\{[A-Za-z_][\w.-]*\})/;
const QUOTE_FILTER = /\|\s*quote\s*\}$/;

/** `{name}` is a slot only where `isArgument` says so, because query languages have braces of their own. */
export function splitTemplate(text: string, isArgument: (name: string) => boolean = () => true): TemplatePart[] {
  return text.split(TOKEN).flatMap((piece, index): TemplatePart[] => {
    if (index % 2 === 0) return piece ? [{ kind: "text", text: piece }] : [];
    if (piece === "$${") return [{ kind: "text", text: "${" }];
    if (piece.startsWith("$")) return [readSlot(piece)];
    const name = piece.slice(1, -1);
    return [isArgument(name) ? { kind: "argument", path: [name], quoted: false } : { kind: "text", text: piece }];
  });
}

function readSlot(source: string): TemplatePart {
  const quoted = QUOTE_FILTER.test(source);
  const [reference] = findReferences(source.replace(QUOTE_FILTER, "}")).references;
  const [root, ...path] = parsePath(reference?.path ?? "") ?? [];
  if (root === "args") return { kind: "argument", path, fallback: reference?.fallback, quoted };
  const [name] = path;
  const isPlainName = typeof name === "string" && path.length === 1 && !quoted && reference?.fallback === undefined;
  return root === "secrets" && isPlainName ? { kind: "secret", name } : { kind: "malformed", source };
}

/** A tool that lists no properties takes any argument. */
export function takesArgument(tool: ToolConfig, name: string): boolean {
  const { properties } = tool.parameters;
  return !isObject(properties) || Object.hasOwn(properties, name) || Object.hasOwn(tool.bind ?? {}, name);
}

/** Whether the start of a URL has got past its host, so that nothing appended can change it. */
export function hasCompleteHost(urlStart: string): boolean {
  return /^https?:\/\/[^/?#\\\s]+[/?]/i.test(urlStart);
}
