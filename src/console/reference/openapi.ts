// The parts of an OpenAPI document that the reference shows.
export interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

type Content = Record<string, { schema?: Schema }>;

export interface Operation {
  summary: string;
  tags: string[];
  security: { key?: string[] }[];
  parameters: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

export interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

function nameOf(ref: string): string {
  return ref.slice(ref.lastIndexOf("/") + 1);
}

export function resolve(schema: Schema, document: OpenApi): Schema {
  return schema.$ref ? { ...document.components.schemas[nameOf(schema.$ref)], ...schema } : schema;
}

export function typeName(schema: Schema): string {
  if (schema.$ref) return nameOf(schema.$ref).replace(/^__schema\d+$/, "JSON");
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return `list of ${typeName(schema.items)}`;
  const choices = (schema.anyOf ?? schema.oneOf)?.map(typeName) ?? [schema.type ?? "JSON"].flat();
  return [...new Set(choices)].join(" | ");
}

/** The objects with named fields that a value may be, or may be a list or a map of. */
export function objectsIn(given: Schema, document: OpenApi, depth = 0): Schema[] {
  const schema = resolve(given, document);
  if (Object.keys(schema.properties ?? {}).length > 0) return [schema];
  const inner = [schema.items, schema.additionalProperties, ...(schema.anyOf ?? schema.oneOf ?? [])];
  // A JSON value is defined by itself, hence the limit.
  return depth > 2
    ? []
    : inner.flatMap((each) => (typeof each === "object" ? objectsIn(each, document, depth + 1) : []));
}
