import { z } from "zod";
import { nameSchema } from "../values/schemas.ts";

export const httpSchema = z.strictObject({
  method: z.enum(["GET", "POST", "PUT", "PATCH", "DELETE"]).optional(),
  url: z.string().min(1),
  headers: z.record(z.string(), z.string()).optional(),
});
export type HttpConfig = z.infer<typeof httpSchema>;

export const mcpServerSchema = z.strictObject({
  name: nameSchema,
  url: z.string().min(1),
  headers: z.record(z.string(), z.string()).optional(),
});
export type McpServer = z.infer<typeof mcpServerSchema>;

/** Where a pinned MCP tool lives: the server's name in the agent, and the tool's name on that server. */
export const mcpTargetSchema = z.strictObject({ server: nameSchema, tool: z.string() });
