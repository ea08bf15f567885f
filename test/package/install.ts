// Installs the package as users do, from a tarball and from a git URL, and uses it. It tests the last commit.
// The commands run under the Node that started `npm run test:package`, however old.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { ROOT } from "../../scripts/wrangler.ts";

const folder = mkdtempSync(join(tmpdir(), "waymark-package-"));
const shell = Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD|WAYMARK_|OPENAI_|OTEL_)/.test(name));
const outerPath = process.env.PATH.split(delimiter).filter((each) => !each.startsWith(ROOT));
const withNode = (node) => ({
  ...Object.fromEntries(shell),
  PATH: [dirname(node), ...outerPath].join(delimiter),
  XDG_CACHE_HOME: join(folder, "cache"),
});
const users = withNode(process.env.npm_node_execpath ?? process.execPath);
const QUIET = ["--no-audit", "--no-fund", "--prefer-offline"];
const LOGIN = JSON.stringify({ kind: "login", user: "alice@example.com", ticket: "SEC-101" });

function run(cwd, [command, ...args], { expected = 0, env = users } = {}) {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, env, encoding: "utf8" });
  assert.equal(status, expected, `${command} ${args.join(" ")} gave ${status}:\n${stdout}${stderr}`);
  return stdout.trim();
}

function install(name, source) {
  const project = join(folder, name);
  mkdirSync(project);
  run(project, ["npm", "install", source, ...QUIET]);
  return project;
}

async function triage(project) {
  const bin = join(project, "node_modules/.bin/waymark");
  const server = spawn(bin, ["serve", "--port", "0"], { cwd: project, env: users, stdio: ["ignore", "pipe", 2] });
  const exited = once(server, "exit");
  try {
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), exited]);
    const url = /http:\S+/.exec(line)?.[0];
    assert.ok(url, `waymark serve did not start: ${line}`);
    assert.match(await (await fetch(url)).text(), /console\.js/);
    const start = [bin, "run", "triage", "Triage this login", "--input", LOGIN, "--json"];
    const { id } = JSON.parse(run(project, start, { expected: 3 }));
    assert.match(run(project, [bin, "approve", id]), /account suspended, 2 sessions revoked/);
  } finally {
    server.kill();
    await exited;
  }
}

/** Wrangler itself needs a current Node. */
function checkProject(project) {
  const current = { env: withNode(process.execPath) };
  run(project, ["npx", "waymark", "init"]);
  run(project, ["npm", "install", ...QUIET], current);
  writeFileSync(
    join(project, "src/types.ts"),
    `import { Waymark } from "waymark/client";
    // @ts-expect-error
    export const wrong: number = (await new Waymark({ url: "", key: "" }).runs.get("")).status;`,
  );
  run(project, ["npm", "run", "typecheck"], current);
  assert.match(run(project, ["npx", "wrangler", "deploy", "--dry-run"], current), /env\.RUN.*env\.NOTES/s);
  run(project, ["npx", "wrangler", "d1", "migrations", "apply", "DB", "--local"], current);
  const client = 'import { Waymark } from "waymark/client"; console.log(Waymark.name)';
  assert.equal(run(project, ["node", "--input-type=module", "-e", client], current), "Waymark");
}

try {
  console.log(`Under Node ${run(folder, ["node", "--version"])}`);
  run(folder, ["git", "clone", "-q", ROOT, "clone"]);
  const packed = run(join(folder, "clone"), ["npm", "pack", "--silent", "--pack-destination", folder]);
  const fromTarball = install("tarball", join(folder, packed));
  await triage(fromTarball);
  console.log("From the tarball, waymark serve runs the triage example.");
  await triage(install("git", `git+${pathToFileURL(ROOT)}#${run(ROOT, ["git", "rev-parse", "HEAD"])}`));
  console.log("From a git URL, waymark serve runs the triage example.");
  checkProject(fromTarball);
  console.log("The project from waymark init installs, passes its type check, builds for a deploy and migrates.");
} finally {
  rmSync(folder, { recursive: true, force: true });
}
