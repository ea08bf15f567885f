import * as z from "zod";
import { isObject, type Json, type JsonObject } from "./json.ts";
import { parsePath } from "./path.ts";

// These two pass values through untouched. Zod's own JSON schemas copy, which would unwrap big numbers.

export const jsonSchema = z.unknown().refine((value) => value !== undefined, "is required") as z.ZodType<Json, Json>;

export const jsonObjectSchema = z
  .unknown()
  .refine(isObject, "must be a JSON object")
  .meta({ type: "object", additionalProperties: true }) as z.ZodType<JsonObject, JsonObject>;

export const pathSchema = z
  .string()
  .max(500)
  .refine((text) => parsePath(text) !== undefined, "must be a path such as input.user or logins.items[0].ip");

/** The names of agents, triggers, runbooks and providers. */
export const nameSchema = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/,
    "must be 1 to 64 letters, digits, _ or -, and start with a letter or digit",
  );
