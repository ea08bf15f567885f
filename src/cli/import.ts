import { stringify } from "yaml";
import { isObject } from "../agent/values/json.ts";
import { isBigNumber, type Json } from "../client/index.ts";
import { SetupError } from "../local/setup-error.ts";
import { type Common, connect } from "./connect.ts";
import { readSource } from "./documents.ts";
import { EXIT } from "./exit.ts";
import { print, printJson } from "./output.ts";

/** Prints an agent that has the operations as its tools. It saves nothing. */
export async function importTools(
  file: string,
  names: string[],
  flags: Common & { baseUrl?: string },
): Promise<number> {
  const { value: document, locate } = readSource(file, { strict: false });
  if (!isObject(document)) throw new SetupError(locate({ field: "", message: "This is not an OpenAPI document" }));
  const body = { document, operations: names.length > 0 ? names : undefined, base_url: flags.baseUrl };
  const agent = await connect(flags).request<Json>("POST", "/v1/tools/import", { body });
  if (flags.json) printJson(agent);
  else print(stringify(agent, (_key, value) => (isBigNumber(value) ? BigInt(value.rawJSON) : value)).trimEnd());
  return EXIT.ok;
}
