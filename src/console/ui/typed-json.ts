import { type Json, parseJson } from "../../client/index.ts";

/** Reads what a person typed, and names the field when it is not JSON. */
export function readJson(text: string, field: string): Json {
  try {
    return parseJson(text.trimEnd());
  } catch (error) {
    throw new Error(`${field} is not valid JSON: ${(error as Error).message}`);
  }
}

/** Where a field such as `tools[2].http.url` is in valid JSON text, or else the nearest thing that holds it. */
export function offsetOf(text: string, field: string): number {
  const holders: { path: string; index?: number }[] = [];
  let [path, best, bestLength] = ["", 0, 0];
  for (const { 0: token, 1: key, 2: colon, index } of text.matchAll(
    /("(?:[^"\\]|\\.)*")(\s*:)?|[[\]{},]|[^\s[\]{},"]+/g,
  )) {
    const holder = holders.at(-1);
    if (token === "}" || token === "]") holders.pop();
    else if (token === ",") {
      if (holder?.index !== undefined) holder.index++;
    } else {
      if (holder?.index !== undefined) path = `${holder.path}[${holder.index}]`;
      else if (key && colon) path = `${holder?.path ? `${holder.path}.` : ""}${JSON.parse(key)}`;
      const holdsField = field.startsWith(path) && /^$|^[.[]/.test(field.slice(path.length));
      if (holdsField && path.length > bestLength) [best, bestLength] = [index, path.length];
      if (token === "{" || token === "[") holders.push({ path, index: token === "[" ? 0 : undefined });
    }
  }
  return best;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
