import { execFile } from "node:child_process";
import { join } from "node:path";

const NODE_COMPILE_CACHE = join(import.meta.dirname, "../../node_modules/.cache/cli");
const MAIN = join(import.meta.dirname, "../../src/cli/main.ts");

/** Runs the `waymark` command with its output piped, and none of the developer's own variables. */
export function waymark(args: string[], cwd: string, env: Record<string, string> = {}) {
  return new Promise((resolve) => {
    execFile(process.execPath, [MAIN, ...args], { cwd, env: { NODE_COMPILE_CACHE, ...env } }, (error, out, err) =>
      resolve({ code: error?.code ?? 0, out, err }),
    );
  });
}
