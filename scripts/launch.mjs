// Runs `node scripts/launch.mjs COMMAND ARGS…` under a current Node, with dependencies installed.
// It has to start on an old Node and before `npm ci`, so it is plain JavaScript and imports no package.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { environmentWithNode, handOver, runOrExit } from "./node-runtime.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const env = environmentWithNode(join(root, ".toolchain", "node"), [join(root, "node_modules", ".bin")]);

const stampFile = join(root, "node_modules", ".waymark-lock");
const stamp = createHash("sha256")
  .update(readFileSync(join(root, "package-lock.json")))
  .digest("hex");
if (!existsSync(stampFile) || readFileSync(stampFile, "utf8") !== stamp) {
  console.error("Installing dependencies…");
  runOrExit("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: root, env });
  writeFileSync(stampFile, stamp);
}

const [command, ...args] = process.argv.slice(2);
handOver(command, args, { cwd: root, env });
