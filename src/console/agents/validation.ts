import { type AgentInput, type Waymark, WaymarkError } from "../../client/index.ts";
import { offsetOf, readJson } from "../ui/typed-json.ts";

export interface Finding {
  message: string;
  /** Where in the text, when that is known. */
  offset?: number;
}

export function definitionIn(text: string): AgentInput {
  return readJson(text, "The definition") as AgentInput;
}

/**
 * Checking a definition connects to its MCP servers, with their secrets. A half-typed address must not get those, so
 * such a definition is checked only when `asked`.
 */
export async function validate(
  api: Waymark,
  name: string,
  text: string,
  asked: boolean,
  signal: AbortSignal,
): Promise<Finding[] | "unchecked"> {
  let definition: AgentInput;
  try {
    definition = definitionIn(text);
  } catch (error) {
    const { message } = error as Error;
    const position = /position (\d+)/.exec(message)?.[1];
    return [{ message, offset: position === undefined ? undefined : Number(position) }];
  }
  if (definition?.mcp?.length && !asked) return "unchecked";
  try {
    await api.agents.check(name, definition, { signal });
    return [];
  } catch (error) {
    if (!(error instanceof WaymarkError) || error.errors.length === 0) throw error;
    return error.errors.map(({ field, message, fix = "" }) => ({
      message: `${field} ${message}. ${fix}`,
      offset: offsetOf(text, field),
    }));
  }
}
