// What `npm start` and `npm run dev` share: flags, variables, the practice company, the example agents and shutdown.
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { requireFreePort } from "../src/local/serve.ts";
import { exitWith, messageOf, SetupError } from "../src/local/setup-error.ts";
import { keptApiKey, readVariables } from "../src/local/variables.ts";
import { loadExamples, startKeptCompany } from "./practice.ts";
import { ROOT } from "./wrangler.ts";

interface Flags {
  port: number;
  stateDir: string;
}
type StartWorker = (
  options: Flags & { vars: Record<string, string> },
) => Promise<{ url: string; stop(): Promise<void> }>;

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Serves until a signal arrives. */
export function runLocally(command: string, startWorker: StartWorker): Promise<void> {
  return start(command, startWorker).catch(exitWith);
}

async function start(command: string, startWorker: StartWorker): Promise<void> {
  const { port, stateDir } = readFlags(command);
  await requireFreePort(port);
  try {
    mkdirSync(stateDir, { recursive: true });
  } catch (error) {
    throw new SetupError(`--state must name a folder that can be written: ${messageOf(error)}`);
  }
  const vars = readVariables(join(ROOT, ".dev.vars"), process.env);
  const key = vars.WAYMARK_API_KEY ?? keptApiKey(stateDir);

  // The company comes first, because runs that were under way resume as soon as the Worker is up.
  const company = await startKeptCompany(stateDir);
  const worker = await startWorker({ port, stateDir, vars: { ...vars, WAYMARK_API_KEY: key } });
  stopOnSignal(async () => {
    await worker.stop();
    await company.close();
  });
  const agents = await loadExamples({ apiUrl: worker.url, key, companyUrl: company.url, stateDir });

  console.log(`Waymark is listening on ${worker.url}
  Console           ${worker.url}/${vars.WAYMARK_API_KEY ? "" : `#key=${encodeURIComponent(key)}`}
  API key           ${vars.WAYMARK_API_KEY ? "as set in WAYMARK_API_KEY" : key}
  Model             ${describeModel(vars)}
  Practice company  ${company.url}
  Example agents    ${agents.join(", ")}
  State             ${stateDir}`);
}

function readFlags(command: string): Flags {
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
    return { port: Number(values.port), stateDir };
  } catch (error) {
    throw new SetupError(`${messageOf(error)}\n${usage}`);
  }
}

function describeModel(vars: Record<string, string>): string {
  if (!vars.OPENAI_BASE_URL && !vars.OPENAI_API_KEY) {
    return "none, so only runbooks run. Set OPENAI_API_KEY or OPENAI_BASE_URL, and WAYMARK_MODEL";
  }
  const host = vars.OPENAI_BASE_URL ? URL.parse(vars.OPENAI_BASE_URL)?.host : "api.openai.com";
  return host
    ? `${vars.WAYMARK_MODEL ?? "WAYMARK_MODEL is not set,"} at ${host}`
    : "OPENAI_BASE_URL is not a whole URL";
}

/** Replaces Miniflare's handlers, which exit at once. Ctrl-C arrives twice: from the terminal and from the launcher. */
function stopOnSignal(stop: () => Promise<void>): void {
  let stopping = false;
  for (const signal of SIGNALS) {
    process.removeAllListeners(signal).on(signal, () => {
      if (!stopping) stop().then(() => process.exit(0), exitWith);
      stopping = true;
    });
  }
}
