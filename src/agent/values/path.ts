import { isObject, type Json } from "./json.ts";

/** Stands for "every element" in a parsed path. */
export const EVERY = Symbol("every element");
export type Path = (string | typeof EVERY)[];

const SEGMENT = /(\.?)([^.[\]\s"'{}$?|()]+)|\.?\[(?:(\d+|\*)|"([^"]*)"|'([^']*)')\]/y;

/** Reads `a.b[0].c`, `a.0.c`, `a["dotted.key"]` and `a[*].id`. `undefined` when the text is no path. */
export function parsePath(text: string): Path | undefined {
  const path: Path = [];
  SEGMENT.lastIndex = 0;
  while (SEGMENT.lastIndex < text.length) {
    const match = SEGMENT.exec(text);
    if (!match) return undefined;
    const [, dot, name, index, doubleQuoted, singleQuoted] = match;
    if (name !== undefined && (dot === ".") !== path.length > 0) return undefined;
    const bare = name ?? index;
    path.push(bare === "*" ? EVERY : (bare ?? doubleQuoted ?? singleQuoted ?? ""));
  }
  return path.length > 0 ? path : undefined;
}

/** The value at a path, or `undefined`. Only own keys count, plus the `length` of an array or string. */
export function readPath(value: Json | undefined, path: Path): Json | undefined {
  let current = value;
  for (const [position, segment] of path.entries()) {
    if (segment === EVERY) {
      if (!Array.isArray(current)) return undefined;
      const values = current.map((element) => readPath(element, path.slice(position + 1)));
      return values.every((each) => each !== undefined) ? values : undefined;
    }
    if (segment === "length" && (Array.isArray(current) || typeof current === "string")) current = current.length;
    else if (Array.isArray(current)) current = /^\d+$/.test(segment) ? current[Number(segment)] : undefined;
    else current = isObject(current) && Object.hasOwn(current, segment) ? current[segment] : undefined;
  }
  return current;
}

/** Gives the value that a path's first segment names. */
export type Scope = (root: string) => Json | undefined;

export function scopeOf(values: Json): Scope {
  return (root) => readPath(values, [root]);
}

export function lookUp(scope: Scope, pathText: string): Json | undefined {
  const [root, ...rest] = parsePath(pathText) ?? [];
  return typeof root === "string" ? readPath(scope(root), rest) : undefined;
}

export function rootOf(pathText: string): string {
  const root = parsePath(pathText)?.[0];
  return typeof root === "string" ? root : pathText;
}
