import { isObject, type Json, type JsonObject } from "../../agent/values/json.ts";
import { readPath } from "../../agent/values/path.ts";

/** Something in the document that cannot become a tool. The message reads on from the operation's name. */
export class ImportError extends Error {}

const MOST_HOPS = 20;
const MOST_LEVELS = 12;
/** References can multiply a small document, so past this many parts a schema accepts anything. */
const MOST_PARTS = 1_000;
const SUBSCHEMAS = [
  ...["items", "prefixItems", "contains", "unevaluatedItems"],
  ...["additionalProperties", "unevaluatedProperties", "propertyNames"],
  ...["not", "allOf", "anyOf", "oneOf", "if", "then", "else"],
];
const SUBSCHEMAS_BY_NAME = ["patternProperties", "dependentSchemas"];
const DROPPED = /^(x-|(example|examples|xml|externalDocs|discriminator|nullable|\$id|\$schema|\$defs)$)/;

export const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const textOf = (value: Json | undefined): string => (typeof value === "string" ? value : "");

/** A document's text must never read as a template, or it could name a secret. */
export const literal = (text: string): string => text.replaceAll("${", "%24%7B");

/** Follows `$ref` within the document. Nothing is ever fetched. */
export function resolve(document: Json, value: Json | undefined): JsonObject {
  let node = objectOf(value);
  for (let hops = 0; typeof node.$ref === "string"; hops++) {
    const { $ref, ...siblings } = node;
    const keys = $ref.split("/").slice(1).map(unescapeKey);
    const target = $ref.startsWith("#/") && hops < MOST_HOPS ? readPath(document, keys) : undefined;
    if (target === undefined) throw new ImportError(`refers to ${$ref}, which is not defined in this document`);
    node = { ...objectOf(target), ...siblings };
  }
  return node;
}

function unescapeKey(key: string): string {
  const decoded = key.replace(/%([0-7][0-9a-f])/gi, (_code, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return decoded.replaceAll("~1", "/").replaceAll("~0", "~");
}

/** Plain JSON Schema for a request, with references written out. Where a schema meets itself, any value is accepted. */
export function toJsonSchema(document: Json, root: Json | undefined): JsonObject {
  let parts = 0;
  const convert = (given: Json, trail: Json[]): Json => {
    if (!isObject(given) && !Array.isArray(given)) return given;
    if (trail.length > MOST_LEVELS || ++parts > MOST_PARTS) return Array.isArray(given) ? [{}] : {};
    if (Array.isArray(given)) return given.map((each) => convert(each, [...trail, null]));
    if (given.$ref && trail.includes(given.$ref)) return {};
    const inner = [...trail, given.$ref ?? null];
    const source = resolve(document, given);
    const schema = Object.fromEntries(Object.entries(source).filter(([key]) => !DROPPED.test(key)));
    for (const key of SUBSCHEMAS) if (schema[key] !== undefined) schema[key] = convert(schema[key], inner);
    for (const key of SUBSCHEMAS_BY_NAME.filter((each) => isObject(schema[each]))) {
      const members = Object.entries(objectOf(schema[key]));
      schema[key] = Object.fromEntries(members.map(([name, each]) => [name, convert(each, inner)]));
    }
    if (isObject(source.properties)) {
      const members = Object.entries(source.properties);
      const readOnly: Json[] = members.filter(([, each]) => resolve(document, each).readOnly).map(([name]) => name);
      const writable = members.filter(([name]) => !readOnly.includes(name));
      schema.properties = Object.fromEntries(writable.map(([name, each]) => [name, convert(each, inner)]));
      if (source.required) schema.required = listOf(source.required).filter((name) => !readOnly.includes(name));
    }
    if (source.nullable === true && typeof source.type === "string") schema.type = [source.type, "null"];
    for (const [flag, bound] of [
      ["exclusiveMinimum", "minimum"],
      ["exclusiveMaximum", "maximum"],
    ] as const) {
      if (typeof source[flag] !== "boolean") continue;
      delete schema[flag];
      if (source[flag] && source[bound] !== undefined) schema[flag] = source[bound];
    }
    return schema;
  };
  return objectOf(convert(root ?? {}, []));
}
