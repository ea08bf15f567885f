// The TypeScript tools that a Worker registers, as agents see them.
import { type Checked, type Fault, suggest } from "../agent/values/faults.ts";
import { isObject, type Json, type JsonObject } from "../agent/values/json.ts";

/** The fields of a tool that its function supplies, by the function's name. */
export type Declarations = Record<string, { effect: "read" | "write"; parameters: JsonObject } & JsonObject>;

/** Why an agent cannot use a function in this way. */
export function functionFaults(name: string, effect: Json | undefined, declarations: Declarations = {}): Fault[] {
  if (!Object.hasOwn(declarations, name)) {
    const names = Object.keys(declarations);
    const fix = names.length > 0 ? suggest(name, names) : "It has none. Add tools with createWaymark({ tools }).";
    return [{ field: "function", message: `"${name}" is not a function of this Worker`, fix }];
  }
  if (effect !== "read" || declarations[name]?.effect === "read") return [];
  return [{ field: "effect", message: `cannot be "read", since the function ${name} writes`, fix: "Remove it." }];
}

/**
 * Completes the function tools of a definition that is not validated yet. What the agent says wins, except for
 * `parameters`: the function checks its arguments, so its schema is the true one.
 */
export function withFunctions(definition: Json, declarations: Declarations = {}): Checked<Json> {
  if (!isObject(definition) || !Array.isArray(definition.tools)) return { ok: true, value: definition };
  const faults: Fault[] = [];
  const tools = definition.tools.map((tool, index): Json => {
    if (!isObject(tool) || typeof tool.function !== "string") return tool;
    for (const fault of functionFaults(tool.function, tool.effect, declarations)) {
      faults.push({ ...fault, field: `tools[${index}].${fault.field}` });
    }
    const declared = declarations[tool.function];
    return declared ? { name: tool.function, ...declared, ...tool, parameters: declared.parameters } : tool;
  });
  return faults.length > 0 ? { ok: false, faults } : { ok: true, value: { ...definition, tools } };
}
