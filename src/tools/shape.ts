import { isObject, type Json } from "../agent/values/json.ts";

const LONGEST = 600;

/** A tool's `returns` from a JSON Schema, such as `{id, tags: [{name}]}`: as many levels as fit. Empty if none does. */
export function describeShape(schema: Json | undefined, resolve: (schema: Json) => Json = (same) => same): string {
  const outline = (given: Json | undefined, depth: number): string => {
    const node = given === undefined || depth === 0 ? undefined : resolve(given);
    if (!isObject(node)) return "";
    if (node.items !== undefined) return `[${outline(node.items, depth - 0.5)}]`;
    if (!isObject(node.properties)) return "";
    const members = Object.entries(node.properties).map(([name, member]) => {
      const inner = outline(member, Math.max(0, Math.ceil(depth) - 1));
      return inner ? `${name}: ${inner}` : name;
    });
    return `{${members.join(", ")}}`;
  };
  let fitting = "";
  for (const depth of [1, 2, 3]) {
    const text = outline(schema, depth);
    if (text.length > LONGEST) break;
    fitting = text;
  }
  return fitting;
}
