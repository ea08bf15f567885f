import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { codeOf, messageOf, SetupError } from "./setup-error.ts";

/** The file's text, or `undefined` when there is no such file. Windows tools may add a byte-order mark or use UTF-16. */
export function readIfPresent(path: string): string | undefined {
  try {
    const bytes = readFileSync(path);
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new SetupError(`Could not read ${path}: ${messageOf(error)}`);
  }
}

/** Only the owner can read the file, and a crash leaves either the old text or the new. */
export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
