import * as z from "zod";
import { checkTool } from "../../agent/config/check-connections.ts";
import { headersSchema, METHODS } from "../../agent/config/connections.ts";
import { type ToolConfig, toolSchema } from "../../agent/config/tool.ts";
import { LIMITS } from "../../agent/limits.ts";
import { type Checked, check, describeFault, refuse, suggest } from "../../agent/values/faults.ts";
import { isObject, type Json, type JsonObject } from "../../agent/values/json.ts";
import { jsonObjectSchema } from "../../agent/values/schemas.ts";
import { shorten } from "../../agent/values/text.ts";
import { claimName } from "../names.ts";
import { describeShape } from "../shape.ts";
import { ImportError, listOf, literal, objectOf, resolve, textOf, toJsonSchema } from "./schemas.ts";
import { securityFor } from "./security.ts";

export const openApiImportSchema = z.strictObject({
  document: jsonObjectSchema.describe("An OpenAPI 3.0 or 3.1 document."),
  operations: z.array(z.string()).min(1).optional().describe('By operationId or as "GET /path". All by default.'),
  base_url: z.string().trim().min(1).optional().describe("Replaces the document's server."),
  headers: headersSchema.optional().describe("Added to every tool. Authorization replaces the document's security."),
});
export type ImportOptions = Omit<z.infer<typeof openApiImportSchema>, "document">;

/** The kinds of body that can be sent, best first. */
const BODY_TYPES = [/^application\/json\b(?!-)/, /json|^\*\/\*/, /urlencoded|^text\//];

interface Operation {
  id: string;
  method: string;
  path: string;
  item: JsonObject;
  spec: JsonObject;
}

/** Pure: the document is only read, and every tool returned passes the checks that saving an agent makes. */
export function importOpenApi(document: Json, options: ImportOptions = {}): Checked<ToolConfig[]> {
  if (!isObject(document) || !/^3(\.|$)/.test(JSON.stringify(document.openapi ?? "").replaceAll('"', ""))) {
    return refuse("document.openapi", "must be 3.0 or 3.1", "Convert a Swagger 2 document first.");
  }
  let current = "paths";
  try {
    const all = listOperations(document);
    const isNamed = (each: Operation, name: string): boolean =>
      name === each.id || name.trim().replace(/^\w+/, (verb) => verb.toUpperCase()) === `${each.method} ${each.path}`;
    const unknown = options.operations?.find((name) => !all.some((each) => isNamed(each, name)));
    if (unknown !== undefined) {
      return refuse(
        "operations",
        `names the unknown operation "${unknown}"`,
        suggest(
          unknown,
          all.map(({ id }) => id),
        ),
      );
    }
    const chosen = all.filter((each) => options.operations?.some((name) => isNamed(each, name)) ?? true);
    if (chosen.length === 0) return refuse("document.paths", "has no operations");
    if (chosen.length > LIMITS.tools)
      return refuse("operations", `must choose at most ${LIMITS.tools} of ${all.length}`);
    const taken = new Set<string>();
    const value = chosen.map((operation) => {
      current = operation.id;
      const tool = check(toolSchema, toTool(document, operation, claimName(operation.id, "api", taken), options));
      const faults = tool.ok ? checkTool(tool.value, []) : tool.faults;
      if (tool.ok && faults.length === 0) return tool.value;
      throw new ImportError(`gives a faulty tool (${faults.map(describeFault).join(" ")})`);
    });
    return { ok: true, value };
  } catch (error) {
    if (!(error instanceof ImportError)) throw error;
    return refuse("document", `cannot be imported: ${current} ${error.message}`, 'Correct it, or choose "operations".');
  }
}

function listOperations(document: JsonObject): Operation[] {
  return Object.entries(objectOf(document.paths)).flatMap(([path, given]) => {
    const item = resolve(document, given);
    return METHODS.flatMap((method) => {
      const spec = item[method.toLowerCase()];
      return isObject(spec) ? [{ id: textOf(spec.operationId) || `${method} ${path}`, method, path, item, spec }] : [];
    });
  });
}

function baseUrlOf(document: JsonObject, { spec, item }: Operation): string {
  const server = objectOf([spec, item, document].flatMap((holder) => listOf(holder.servers))[0]);
  const url = textOf(server.url).replace(/\{([^{}]*)\}/g, (_slot, name: string) =>
    String(objectOf(objectOf(server.variables)[name]).default ?? ""),
  );
  if (!/^https?:\/\//i.test(url)) throw new ImportError("has no full server URL, so base_url is needed");
  return literal(url);
}

function toTool(document: JsonObject, operation: Operation, name: string, options: ImportOptions): unknown {
  const { method, item, spec } = operation;
  const baseUrl = (options.base_url ?? baseUrlOf(document, operation)).replace(/\/+$/, "");
  const given = Object.fromEntries(
    Object.entries(options.headers ?? {}).map(([key, text]) => [key.toLowerCase(), text]),
  );
  // An empty requirement says that signing in is optional, and most services then show less.
  const requirements = listOf(spec.security ?? document.security).filter((each) => Object.keys(objectOf(each)).length);
  const requirement = given.authorization ? undefined : requirements[0];
  const security = securityFor(document, requirement, baseUrl);
  const headers = { ...security.headers, ...given };
  const query = { ...security.query };
  const properties: JsonObject = {};
  const required: string[] = [];
  const taken = new Set<string>();
  const addArgument = (wanted: string, place: string, schema: Json, needed: boolean): string => {
    const argument = claimName(wanted, place, taken);
    properties[argument] = schema;
    if (needed) required.push(argument);
    return `\${args.${argument}}`;
  };

  let path = literal(operation.path);
  const declared = [...listOf(item.parameters), ...listOf(spec.parameters)].map((each) => resolve(document, each));
  for (const parameter of new Map(declared.map((each) => [`${textOf(each.in)} ${textOf(each.name)}`, each])).values()) {
    const [key, place, description] = [textOf(parameter.name), textOf(parameter.in), textOf(parameter.description)];
    const schema = { ...toJsonSchema(document, parameter.schema), ...(description && { description }) };
    const slot = (): string => addArgument(key, place, schema, place === "path" || parameter.required === true);
    const joined = parameter.explode === false && [objectOf(schema).type].flat().includes("array");
    if (place === "path") path = path.split(`{${key}}`).join(slot());
    else if (place === "query" && joined) {
      const listed = { type: "string", description: `${description} Separate values with commas.`.trim() };
      query[key] ??= addArgument(key, place, listed, parameter.required === true);
    } else if (place === "query") query[key] ??= slot();
    else if (place === "header" && !/^(accept|content-type|authorization|idempotency-key)$/i.test(key)) {
      headers[key.toLowerCase()] ??= slot();
    }
  }

  const effect = method === "GET" || method === "HEAD" ? "read" : "write";
  const requestBody = effect === "write" ? resolve(document, spec.requestBody) : {};
  const content = objectOf(requestBody.content);
  const types = Object.keys(content);
  const [type] = BODY_TYPES.flatMap((pattern) => types.filter((each) => pattern.test(each)));
  if (!type && requestBody.required)
    throw new ImportError(`needs a body of ${types.join(" or ")}, which cannot be sent`);
  let body: string | undefined;
  if (type) {
    const schema = toJsonSchema(document, objectOf(content[type]).schema);
    const fields = Object.keys(objectOf(schema.properties));
    // Fields become arguments, which reach the body by default, unless that would lose or confuse something.
    const mixed = schema.allOf || schema.anyOf || schema.oneOf || fields.some((field) => taken.has(field));
    if (fields.length === 0 || mixed || method === "DELETE")
      body = addArgument("body", "request", schema, requestBody.required === true);
    else {
      Object.assign(properties, schema.properties);
      required.push(...listOf(schema.required).map(textOf));
    }
    headers["content-type"] ??= type.includes("*") ? "application/json" : literal(type);
  }

  const [, success] = Object.entries(objectOf(spec.responses)).find(([status]) => status.startsWith("2")) ?? [];
  const [media] = Object.values(objectOf(resolve(document, success).content));
  return {
    name,
    description: shorten([textOf(spec.summary), textOf(spec.description)].filter(Boolean).join("\n"), 2_000),
    parameters: { type: "object", properties, required, additionalProperties: false },
    returns: describeShape(objectOf(media).schema, (schema) => resolve(document, schema)) || undefined,
    effect,
    http: {
      method,
      url: baseUrl + path,
      headers,
      query,
      body,
      auth: security.auth,
      encoding: type?.includes("urlencoded") ? "form" : undefined,
    },
  };
}
