// The flags of `npm start` and `npm run dev`.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { exitWith, messageOf, SetupError } from "../src/local/setup-error.ts";
import { type LocalOptions, type StartWorker, startLocally } from "../src/local/start.ts";
import { ROOT } from "./wrangler.ts";

/** Serves until a signal arrives. */
export async function runLocally(command: string, startWorker: StartWorker): Promise<void> {
  try {
    await startLocally(readFlags(command), startWorker);
  } catch (error) {
    exitWith(error);
  }
}

function readFlags(command: string): LocalOptions {
  const usage = `Usage: ${command} -- [--port N] [--state DIR]`;
  try {
    const { values } = parseArgs({
      options: {
        port: { type: "string", default: "8787" },
        state: { type: "string" },
        help: { type: "boolean", short: "h" },
      },
    });
    if (values.help) {
      console.log(usage);
      process.exit(0);
    }
    if (!/^\d+$/.test(values.port) || Number(values.port) > 65_535) {
      throw new Error(`--port must be a number from 0 to 65535, not "${values.port}".`);
    }
    if (values.state === "") throw new Error("--state must name a folder.");
    // npm moves to the package's root, and keeps the folder where the command was typed in INIT_CWD.
    const stateDir = values.state ? resolve(process.env.INIT_CWD ?? ".", values.state) : join(ROOT, ".waymark");
    return { port: Number(values.port), stateDir, varsFile: join(ROOT, ".dev.vars") };
  } catch (error) {
    throw new SetupError(`${messageOf(error)}\n${usage}`);
  }
}
