// Runs the built Worker in workerd, with real Durable Objects and a real local D1. Node only.
import { once } from "node:events";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { convertV4MiniflareOptions, Log, LogLevel, Miniflare, NoOpLog, type Response } from "miniflare";
import { readManifest, WORKER_DIR } from "./manifest.ts";
import { migrate } from "./migrate.ts";
import { codeOf, messageOf, SetupError } from "./setup-error.ts";

export interface ServeOptions {
  /** 0 picks a free port. */
  port: number;
  /** Laid out like wrangler's `--persist-to`. Without it, the state goes when the server stops. */
  stateDir?: string;
  vars: Record<string, string>;
  /** Drops the Worker's log. */
  quiet?: boolean;
  workerDir?: string;
  /** Answers every request that the Worker makes, so that none reaches a network. */
  outbound?: (request: { url: string }) => Response | Promise<Response>;
}

export interface Served {
  /** With no trailing slash. */
  url: string;
  miniflare: Miniflare;
  stop(): Promise<void>;
}

export const HOST = "127.0.0.1";

/** Resolves once the database is migrated. Throws `SetupError` for a busy port, no build or a failed migration. */
export async function serve(settings: ServeOptions): Promise<Served> {
  const { port, stateDir, vars, quiet, outbound, workerDir = WORKER_DIR } = settings;
  const { name, main, options, databases } = await readManifest(workerDir);
  await requireFreePort(port);
  const worker = {
    ...options,
    name,
    rootPath: workerDir,
    modules: true,
    scriptPath: main,
    bindings: { ...options.bindings, ...vars },
    ...(outbound && { outboundService: outbound }),
  };
  const miniflare = new Miniflare({
    ...convertV4MiniflareOptions({ workers: [worker] }),
    host: HOST,
    port,
    cf: false,
    logRequests: false,
    log: quiet ? new NoOpLog() : new Log(LogLevel.WARN),
    resourcePersistencePath: stateDir && resolve(stateDir, "v3"),
    ...(quiet && { handleStructuredLogs: () => {} }),
  });
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= miniflare.dispose());
  try {
    const { origin } = await miniflare.ready;
    for (const { binding, migrations } of databases) {
      await migrate(await miniflare.getD1Database(binding), join(workerDir, migrations));
    }
    return { url: origin, miniflare, stop };
  } catch (error) {
    // Disposing of a runtime that never started throws the same error again.
    await stop().catch(() => {});
    throw error;
  }
}

export async function requireFreePort(port: number): Promise<void> {
  const probe = createServer();
  try {
    await once(probe.listen(port, HOST), "listening");
  } catch (error) {
    const fault = codeOf(error) === "EADDRINUSE" ? "is already in use" : `cannot be used (${messageOf(error)})`;
    throw new SetupError(`Port ${port} ${fault}. Choose another with --port.`);
  }
  await once(probe.close(), "close");
}
