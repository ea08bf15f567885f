// Records which package-lock.json node_modules was installed from.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** @param {string} root */
const stampFile = (root) => join(root, "node_modules", ".waymark-lock");
/** @param {string} root */
const stamp = (root) =>
  createHash("sha256")
    .update(readFileSync(join(root, "package-lock.json")))
    .digest("hex");

/** @param {string} root */
export function isInstalled(root) {
  return existsSync(stampFile(root)) && readFileSync(stampFile(root), "utf8") === stamp(root);
}

/** @param {string} root */
export function markInstalled(root) {
  writeFileSync(stampFile(root), stamp(root));
}
