import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { build } from "../../scripts/build.ts";
import { wrangler } from "../../scripts/wrangler.ts";
import { serve } from "./serve.ts";
import { keptApiKey, readVariables } from "./variables.ts";

const folder = mkdtempSync(join(tmpdir(), "waymark-serve-"));
const at = (path) => join(folder, path);
const [config, workerDir] = [at("wrangler.toml"), at("dist")];

const CONFIG = `name = "counter"
main = "counter.js"
compatibility_date = "2026-12-01"
d1_databases = [{ binding = "DB", database_name = "counter" }]
durable_objects.bindings = [{ name = "COUNTER", class_name = "Counter" }]
exports.Counter = { type = "durable-object", storage = "sqlite" }
assets = { directory = "public" }`;

const WORKER = `import { DurableObject } from "cloudflare:workers";
export class Counter extends DurableObject {
  next() {
    this.ctx.storage.kv.put("n", (this.ctx.storage.kv.get("n") ?? 0) + 1);
    return this.ctx.storage.kv.get("n");
  }
}
export default {
  fetch: async (_, env) => Response.json({
    count: await env.COUNTER.getByName("one").next(),
    notes: (await env.DB.prepare("SELECT text FROM notes").raw()).flat(),
    greeting: env.GREETING,
  }),
};`;

beforeAll(async () => {
  for (const name of ["migrations", "public"]) mkdirSync(at(name));
  writeFileSync(config, CONFIG);
  writeFileSync(at("counter.js"), WORKER);
  writeFileSync(at("public/page.txt"), "A page");
  writeFileSync(
    at("migrations/0000_a.sql"),
    "CREATE TABLE notes (\n\ttext text\n);\n--> statement-breakpoint\nINSERT INTO notes VALUES ('a;b');",
  );
  await build({ config, outDir: workerDir });
}, 60_000);
afterAll(() => rmSync(folder, { recursive: true }));

async function start(options) {
  const served = await serve({ port: 0, vars: {}, quiet: true, workerDir, ...options });
  onTestFinished(served.stop);
  return served;
}

async function visit(options) {
  const { url, stop } = await start(options);
  const answer = await (await fetch(url)).json();
  await stop();
  return answer;
}

test("objects and the database outlast a restart, and wrangler sees each migration as applied", async () => {
  const stateDir = at("state");
  expect(await visit({ stateDir, vars: { GREETING: "hi" } })).toEqual({ count: 1, notes: ["a;b"], greeting: "hi" });
  writeFileSync(at("migrations/0001_b.sql"), "INSERT INTO notes VALUES ('from wrangler');");
  await wrangler(["d1", "migrations", "apply", "DB", "--local", "--persist-to", stateDir, "--config", config], {
    quiet: true,
  });
  expect(await visit({ stateDir })).toEqual({ count: 2, notes: ["a;b", "from wrangler"] });
});

test("a migration that fails is named and leaves nothing behind", async () => {
  const [stateDir, file] = [at("failing"), at("dist/migrations/DB/0002_bad.sql")];
  writeFileSync(file, "INSERT INTO notes VALUES ('half');--> statement-breakpoint\nDROP TABLE absent;");
  await expect(start({ stateDir })).rejects.toThrow(/0002_bad.sql failed.*absent/);
  rmSync(file);
  expect((await visit({ stateDir })).notes).toEqual(["a;b"]);
});

test("static assets are served, and a second server on the port is refused", async () => {
  const { url } = await start({});
  expect(await (await fetch(`${url}/page.txt`)).text()).toBe("A page");
  await expect(start({ port: Number(new URL(url).port) })).rejects.toThrow("already in use");
});

test.each(["utf8", "utf16le"])(
  "variables are read from a %s file with a byte-order mark, CRLF and quotes",
  (encoding) => {
    const lines = [
      '\ufeffOPENAI_API_KEY="a#b"',
      "# note",
      "export SECRET_X = 'c $d'",
      "WAYMARK_MODEL=file",
      "OTEL_A=",
      "OTHER=1",
    ];
    writeFileSync(at(".dev.vars"), lines.join("\r\n"), encoding);
    expect(readVariables(at(".dev.vars"), { WAYMARK_MODEL: "shell", OPENAI_BASE_URL: "", HOME: "/" })).toEqual({
      OPENAI_API_KEY: "a#b",
      SECRET_X: "c $d",
      WAYMARK_MODEL: "shell",
      WAYMARK_ALLOW_PRIVATE_HOSTS: "true",
    });
  },
);

test("a generated key is kept for its own folder", () => {
  expect(keptApiKey(folder)).toBe(keptApiKey(folder));
  expect(keptApiKey(folder)).not.toBe(keptApiKey(workerDir));
});
