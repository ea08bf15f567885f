import { parseArgs } from "node:util";
import { exitWith, messageOf, SetupError } from "../src/local/setup-error.ts";
import { wrangler } from "./wrangler.ts";

function readFlags(): { env?: string; "dry-run"?: boolean } {
  try {
    return parseArgs({ options: { env: { type: "string" }, "dry-run": { type: "boolean" } } }).values;
  } catch (error) {
    throw new SetupError(`${messageOf(error)}\nUsage: npm run deploy -- [--env NAME] [--dry-run]`);
  }
}

/** The first deploy creates the database, so the migrations have to follow it. */
async function deploy(): Promise<void> {
  const flags = readFlags();
  const target = flags.env ? ["--env", flags.env] : [];
  if (flags["dry-run"]) return wrangler(["deploy", "--dry-run", ...target]);
  await wrangler(["deploy", ...target]);
  await wrangler(["d1", "migrations", "apply", "DB", "--remote", ...target]);
  const setKey = ["npx wrangler secret put WAYMARK_API_KEY", ...target].join(" ");
  console.log(`Deployed and migrated. The API refuses every request until it has a root key:\n  ${setKey}`);
}

await deploy().catch(exitWith);
