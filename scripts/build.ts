import { existsSync } from "node:fs";
import { cp, rm, writeFile } from "node:fs/promises";
import { dirname, join, parse, relative, resolve } from "node:path";
import { MANIFEST_FILE, type Manifest, WORKER_DIR } from "../src/local/manifest.ts";
import { exitWith } from "../src/local/setup-error.ts";
import { buildConsole } from "./build-console.ts";
import { CONFIG, wrangler } from "./wrangler.ts";

/** Bundles the Worker exactly as a deploy would, with all else that `serve` needs. Prints nothing. */
export async function build({ config = CONFIG, outDir = WORKER_DIR } = {}): Promise<void> {
  // Wrangler builds the console too, but `describe` needs its folder sooner.
  if (config === CONFIG) await buildConsole();
  const [, manifest] = await Promise.all([
    wrangler(["deploy", "--dry-run", "--config", config, "--outdir", outDir], { quiet: true }),
    describe(config, outDir),
  ]);
  await writeFile(join(outDir, MANIFEST_FILE), `${JSON.stringify(manifest, null, 2)}\n`);
}

/** Also copies the migrations, so that the build stands alone. */
async function describe(configFile: string, outDir: string): Promise<Manifest> {
  const { unstable_getMiniflareWorkerOptions, unstable_readConfig } = await import("wrangler");
  const config = unstable_readConfig({ config: configFile }, { hideWarnings: true });
  const { modulesRules, rootPath, ...workerOptions } = unstable_getMiniflareWorkerOptions(config).workerOptions;
  const options = workerOptions as Manifest["options"];
  if (options.assets) options.assets.directory = relative(outDir, options.assets.directory);
  const databases: Manifest["databases"] = [];
  for (const { binding, migrations_dir = "migrations" } of config.d1_databases) {
    const [source, migrations] = [resolve(dirname(configFile), migrations_dir), `migrations/${binding}`];
    await rm(join(outDir, migrations), { recursive: true, force: true });
    if (existsSync(source)) await cp(source, join(outDir, migrations), { recursive: true });
    databases.push({ binding, migrations });
  }
  return { name: config.name ?? "", main: `${parse(config.main ?? "").name}.js`, options, databases };
}

if (process.argv[1] === import.meta.filename) await build().catch(exitWith);
