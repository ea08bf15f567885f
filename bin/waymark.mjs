#!/usr/bin/env node
// It has to start on an old Node, so it is plain JavaScript and imports no package.
import { fileURLToPath } from "node:url";
import { environmentWithNode, handOver, isCurrent, userNodePrefix } from "../scripts/node-runtime.mjs";

const main = new URL("../dist/cli/main.js", import.meta.url);

if (isCurrent(process.versions.node)) await import(main.href);
else {
  const env = environmentWithNode(userNodePrefix());
  handOver("node", [fileURLToPath(main), ...process.argv.slice(2)], { env, shell: false });
}
