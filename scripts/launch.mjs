// Runs `node scripts/launch.mjs COMMAND ARGS…` under a current Node, with dependencies installed.
// It has to start on an old Node and before `npm ci`, so it is plain JavaScript and imports no package.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isInstalled, markInstalled } from "./install-stamp.mjs";
import { environmentWithNode, handOver, runOrExit } from "./node-runtime.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const env = environmentWithNode(join(root, ".toolchain", "node"), [join(root, "node_modules", ".bin")]);

if (!isInstalled(root)) {
  console.error("Installing dependencies…");
  runOrExit("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: root, env });
  markInstalled(root);
}

const [command, ...args] = process.argv.slice(2);
handOver(command, args, { cwd: root, env });
