import { cp } from "node:fs/promises";
import { join } from "node:path";
import { type BuildOptions, build, context } from "esbuild";
import { ROOT } from "./wrangler.ts";

const SOURCE = join(ROOT, "src/console");
/** wrangler.toml names this folder, and wrangler refuses to start without it. */
const OUT_DIR = join(ROOT, "dist/console");

const options: BuildOptions = {
  entryPoints: { console: join(SOURCE, "main.tsx") },
  outdir: OUT_DIR,
  tsconfig: join(ROOT, "tsconfig.console.json"),
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2024",
  loader: { ".woff2": "file" },
  logLevel: "warning",
};

/** Builds the web console's static assets. With `watch`, it goes on rebuilding until the process ends. */
export async function buildConsole({ watch = false } = {}): Promise<void> {
  await build(options);
  await cp(join(SOURCE, "public"), OUT_DIR, { recursive: true });
  await cp(join(ROOT, "node_modules/@fontsource-variable/inter/LICENSE"), join(OUT_DIR, "inter-license.txt"));
  if (watch) await (await context(options)).watch();
}

if (process.argv[1] === import.meta.filename) await buildConsole();
