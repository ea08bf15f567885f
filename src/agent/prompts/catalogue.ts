// Tools as a planner reads them: one signature a line, at a fraction of the tokens of their JSON Schemas.
import type { Agent } from "../config/agent.ts";
import { visibleParameters } from "../config/arguments.ts";
import type { ToolConfig } from "../config/tool.ts";
import { isObject, type Json } from "../values/json.ts";
import { findReferences } from "../values/references.ts";

/** With `detailed` off, only names and arguments: enough to add a step, for calls that seldom do. */
export function catalogue(agent: Agent, detailed: boolean): string {
  const lines = (effect: ToolConfig["effect"]): string[] =>
    agent.tools.filter((tool) => tool.effect === effect).map((tool) => (detailed ? describe(tool) : outline(tool)));
  const runbooks = Object.entries(agent.runbooks).map(([name, runbook]) => {
    const { references } = findReferences(runbook as Json);
    const inputs = new Set(references.filter(({ root }) => root === "input").map(({ path }) => path.split(/[.[]/)[1]));
    return `${name}(${[...inputs].join(", ")})${detailed && runbook.description ? `: ${runbook.description}` : ""}`;
  });
  const sections = {
    "Read tools": lines("read"),
    "Write tools": lines("write"),
    "Runbooks, called like tools": runbooks,
  };
  return Object.entries(sections)
    .filter(([, entries]) => entries.length > 0)
    .map(([title, entries]) => (detailed ? `${title}:\n${entries.join("\n")}` : `${title}: ${entries.join(" ")}`))
    .join("\n");
}

function outline(tool: ToolConfig): string {
  const { properties } = visibleParameters(tool);
  return `${tool.name}(${Object.keys(isObject(properties) ? properties : {}).join(",")})`;
}

function describe(tool: ToolConfig): string {
  const returns = tool.returns ? ` -> ${tool.returns}` : "";
  return `${tool.name}(${members(visibleParameters(tool))})${returns}${tool.description && `: ${tool.description}`}`;
}

function members(schema: Json): string {
  if (!isObject(schema) || !isObject(schema.properties)) return "";
  const required = Array.isArray(schema.required) ? schema.required : [];
  const listed = Object.entries(schema.properties).map(([name, inner]) => {
    const type = typeOf(inner);
    const note = isObject(inner) && typeof inner.description === "string" ? ` /* ${inner.description} */` : "";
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
