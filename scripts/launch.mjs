// Runs `node scripts/launch.mjs COMMAND ARGS…` under a current Node, with dependencies installed.
// `--with FOLDER` before the command also installs that folder's own package.
// It has to start on an old Node and before `npm ci`, so it is plain JavaScript and imports no package.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isInstalled, markInstalled } from "./install-stamp.mjs";
import { environmentWithNode, handOver, runOrExit } from "./node-runtime.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const env = environmentWithNode(join(root, ".toolchain", "node"), [join(root, "node_modules", ".bin")]);

/** @param {string} folder */
function install(folder) {
  if (isInstalled(folder)) return;
  console.error("Installing dependencies…");
  runOrExit("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: folder, env });
  markInstalled(folder);
}

const words = process.argv.slice(2);
install(root);
if (words[0] === "--with") install(join(root, words.splice(0, 2)[1]));

const [command, ...args] = words;
handOver(command, args, { cwd: root, env });
