import type { CallToolResult, Tool as ListedTool } from "@modelcontextprotocol/client";
import type { ToolConfig } from "../../agent/config/tool.ts";
import type { ToolRequest } from "../../agent/ports.ts";
import { canonical, type Json, tryParseJson } from "../../agent/values/json.ts";
import { type Attempt, ToolFailure } from "../failure.ts";
import { errorDetail } from "../redact.ts";
import { withSession } from "./session.ts";

export async function callMcp(
  request: ToolRequest,
  target: NonNullable<ToolConfig["mcp"]>,
  attempt: Attempt,
): Promise<Json> {
  const { agent, tool, args, idempotencyKey } = request;
  const server = agent.mcp.find(({ name }) => name === target.server);
  if (!server) throw new ToolFailure("tool_misconfigured", `The agent has no MCP server named "${target.server}".`);
  // Given the pinned definition, the client does not list the tools again.
  const toolDefinition = { name: target.tool, inputSchema: tool.parameters as ListedTool["inputSchema"] };
  const use = { headers: { "idempotency-key": idempotencyKey }, redact: tool.redact };
  const result = await withSession(server, attempt, use, (client, options) =>
    client.callTool({ name: target.tool, arguments: args }, { ...options, toolDefinition }),
  );
  const output = outputOf(result);
  if (!result.isError) return output;
  throw new ToolFailure("tool_rejected", `The tool reported an error: ${errorDetail(output, attempt, tool.redact)}`);
}

function outputOf({ content, structuredContent }: CallToolResult): Json {
  const blocks = (content ?? []).map(readBlock);
  const plain = blocks.length > 1 ? blocks : (blocks[0] ?? null);
  if (structuredContent === undefined) return plain;
  // The client rounds long numbers. Where the text says the same thing, it still has all their digits.
  const structured = structuredContent as Json;
  return canonical(JSON.parse(JSON.stringify(plain))) === canonical(structured) ? plain : structured;
}

function readBlock(block: CallToolResult["content"][number]): Json {
  switch (block.type) {
    case "text":
      return (/^\s*[{[]/.test(block.text) ? tryParseJson(block.text) : undefined) ?? block.text;
    case "resource_link":
      return { type: block.type, uri: block.uri, name: block.name };
    case "resource": {
      const { resource } = block;
      const held: Json = "text" in resource ? { text: resource.text } : { omitted: "It is not text." };
      return { type: block.type, uri: resource.uri, ...held };
    }
    default:
      return { type: block.type, content_type: block.mimeType, omitted: "It is not text." };
  }
}
