import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { codeOf, messageOf, SetupError } from "./setup-error.ts";

/** The file's text, or `undefined` when there is no such file. Windows tools may add a byte-order mark or use UTF-16. */
export function readIfPresent(path: string): string | undefined {
  try {
    const bytes = readFileSync(path);
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    if (codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA") {
      throw new SetupError(`${path} is not UTF-8 text. Save it as UTF-8.`);
    }
    throw new SetupError(`Could not read ${path}: ${messageOf(error)}`);
  }
}

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  return (first === 0xfe && second === 0xff) || first === 0 ? "utf-16be" : "utf-8";
}

/** Only the owner can read the file, and a crash leaves either the old text or the new. */
export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
