// Like `npm start`, on the same state, but under wrangler's dev server, which rebuilds when a source file changes.
import { HOST } from "../src/local/serve.ts";
import { buildConsole } from "./build-console.ts";
import { runLocally } from "./local.ts";
import { CONFIG, wrangler } from "./wrangler.ts";

await runLocally("npm run dev", async ({ port, stateDir, vars }) => {
  await buildConsole({ watch: true });
  await wrangler(["d1", "migrations", "apply", "DB", "--local", "--persist-to", stateDir], { quiet: true });
  // Through the API, secrets reach the Worker without passing through a command line or a file.
  const { unstable_startWorker } = await import("wrangler");
  const bindings = Object.entries(vars).map(([name, value]) => [name, { type: "secret_text", value }]);
  const worker = await unstable_startWorker({
    config: CONFIG,
    // The console has its own watcher, and a custom build would turn off wrangler's quicker one.
    build: { custom: { command: "" } },
    bindings: Object.fromEntries(bindings),
    dev: { server: { hostname: HOST, port }, persist: stateDir, watch: true, inspector: false },
  });
  return { url: (await worker.url).origin, stop: () => worker.dispose() };
});
