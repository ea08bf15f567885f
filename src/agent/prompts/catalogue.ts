// Tools as a planner reads them: one signature a line, at a fraction of the tokens of their JSON Schemas.
import type { Agent } from "../config/agent.ts";
import { visibleParameters } from "../config/arguments.ts";
import type { ToolConfig } from "../config/tool.ts";
import { isObject, type Json } from "../values/json.ts";
import { findReferences } from "../values/references.ts";

/** With `detailed` off, only names and arguments: enough to add a step, for calls that seldom do. */
export function catalogue(agent: Agent, detailed: boolean): string {
  const shared = detailed ? sharedNotes(agent.tools) : new Map<string, string>();
  const line = (tool: ToolConfig): string => (detailed ? describe(tool, shared) : outline(tool));
  const lines = (effect: ToolConfig["effect"]): string[] =>
    agent.tools.filter((tool) => tool.effect === effect).map(line);
  const runbooks = Object.entries(agent.runbooks).map(([name, runbook]) => {
    const { references } = findReferences(runbook as Json);
    const inputs = new Set(references.filter(({ root }) => root === "input").map(({ path }) => path.split(/[.[]/)[1]));
    return `${name}(${[...inputs].join(", ")})${detailed && runbook.description ? `: ${runbook.description}` : ""}`;
  });
  const sections = {
    "Read tools": lines("read"),
    "Write tools": lines("write"),
    "Arguments of these tools": [...shared].map(([name, note]) => `${name}: ${note}`),
    "Runbooks, called like tools": runbooks,
  };
  return Object.entries(sections)
    .filter(([, entries]) => entries.length > 0)
    .map(([title, entries]) => (detailed ? `${title}:\n${entries.join("\n")}` : `${title}: ${entries.join(" ")}`))
    .join("\n");
}

function argumentsOf(tool: ToolConfig): [name: string, schema: Json][] {
  const { properties } = visibleParameters(tool);
  return Object.entries(isObject(properties) ? properties : {});
}

function noteOn(schema: Json): string | undefined {
  return isObject(schema) && typeof schema.description === "string" ? schema.description : undefined;
}

/** An argument that three or more tools take, all with the same description, is described once. */
function sharedNotes(tools: ToolConfig[]): Map<string, string> {
  const shared = new Map<string, string>();
  for (const [name, uses] of Map.groupBy(tools.flatMap(argumentsOf), ([name]) => name)) {
    const [note, ...others] = uses.map(([, schema]) => noteOn(schema));
    if (note && others.length >= 2 && others.every((other) => other === note)) shared.set(name, note);
  }
  return shared;
}

function outline(tool: ToolConfig): string {
  const names = argumentsOf(tool).map(([name]) => name);
  return `${tool.name}(${names.join(",")})`;
}

function describe(tool: ToolConfig, shared: Map<string, string>): string {
  const returns = tool.returns ? ` -> ${tool.returns}` : "";
  return `${tool.name}(${members(visibleParameters(tool), shared)})${returns}${tool.description && `: ${tool.description}`}`;
}

function members(schema: Json, shared?: Map<string, string>): string {
  if (!isObject(schema) || !isObject(schema.properties)) return "";
  const required = Array.isArray(schema.required) ? schema.required : [];
  const listed = Object.entries(schema.properties).map(([name, inner]) => {
    const type = typeOf(inner);
    const note = noteOn(inner) && !shared?.has(name) ? ` /* ${noteOn(inner)} */` : "";
    return `${name}${required.includes(name) ? "" : "?"}${type === "string" ? "" : `: ${type}`}${note}`;
  });
  return listed.join(", ");
}

function typeOf(schema: Json): string {
  if (!isObject(schema)) return "any";
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join("|");
  const alternatives = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(alternatives)) return alternatives.map(typeOf).join("|");
  if (schema.type === "array") return `${typeOf(schema.items ?? null)}[]`;
  if (schema.properties) return `{${members(schema)}}`;
  return [schema.type ?? "any"].flat().join("|");
}
