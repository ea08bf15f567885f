import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { SetupError } from "../src/local/setup-error.ts";

export const ROOT = join(import.meta.dirname, "..");
export const CONFIG = join(ROOT, "wrangler.toml");

// The npm scripts set these too, but a test or an editor may start here.
process.env.WRANGLER_SEND_METRICS ??= "false";
process.env.CLOUDFLARE_CF_FETCH_ENABLED ??= "false";

/** Throws when the command fails. A quiet command's output is shown only then. */
export async function wrangler(args: string[], { quiet = false } = {}): Promise<void> {
  const child = spawn(process.execPath, [join(ROOT, "node_modules/wrangler/bin/wrangler.js"), ...args], {
    cwd: ROOT,
    stdio: quiet ? ["ignore", "pipe", "pipe"] : "inherit",
    // Printing the banner makes wrangler look online for a newer version.
    env: quiet ? { ...process.env, WRANGLER_HIDE_BANNER: "true" } : process.env,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output += text;
    });
  }
  const [code] = await once(child, "close");
  if (code !== 0) throw new SetupError(`${output}\`wrangler ${args.join(" ")}\` failed.`);
}
