import * as z from "zod";
import { toolSchema } from "../agent/config/tool.ts";
import { accepted } from "../problems.ts";
import { importOpenApi, openApiImportSchema } from "../tools/openapi/import.ts";
import { type Endpoint, endpoint } from "./http/endpoint.ts";
import { json } from "./http/responses.ts";

export const toolEndpoints: Endpoint[] = [
  endpoint(
    {
      method: "post",
      path: "/v1/tools/import",
      summary: "Turn the operations of an OpenAPI 3 document into tool definitions. Nothing is stored.",
      scopes: ["admin"],
      body: openApiImportSchema,
      responses: { 200: { description: "The tools", schema: z.object({ tools: z.array(toolSchema) }) } },
    },
    ({ body: { document, ...options } }) => json({ tools: accepted(importOpenApi(document, options)) }),
  ),
];
