/** Words are handled as hashes, so that reading a task and a catalogue builds no strings. */
export type WordVisitor = (word: number, stem: number, start: number, end: number) => void;

const SEED = 0x811c9dc5;
const STEM_LETTERS = 5;
const LOWER_S = 115;
/** Keeps hashes within the engine's small integers, which makes them quick map keys. */
const HASH_MASK = 0x3fffffff;

const mix = (hash: number, code: number): number => Math.imul(hash ^ code, 0x01000193);
const isUpper = (code: number): boolean => code >= 65 && code <= 90;
export const isDigit = (code: number): boolean => code >= 48 && code <= 57;

/** Chinese and Japanese, which put no spaces between words. */
export function isUnspaced(code: number): boolean {
  return (code >= 0x3040 && code <= 0x30ff) || (code >= 0x4e00 && code <= 0x9fff);
}

/** The lower-case form of a Latin or Cyrillic letter or a digit, and 0 for anything else. */
function fold(code: number): number {
  if (code < 128) return (code >= 97 && code <= 122) || isDigit(code) ? code : isUpper(code) ? code + 32 : 0;
  if ((code >= 0xc0 && code <= 0xde) || (code >= 0x410 && code <= 0x42f)) return code + 32;
  return (code >= 0xdf && code <= 0x24f) || (code >= 0x400 && code <= 0x4ff) ? code : 0;
}

/**
 * Visits the words of the first `limit` characters, splitting camelCase. A stem is a word's first five letters, less a
 * plural "s". Unspaced scripts give each pair of adjacent characters, and other scripts give nothing.
 */
export function visitWords(text: string, limit: number, visit: WordVisitor): void {
  const length = Math.min(text.length, limit);
  let at = 0;
  while (at < length) {
    let code = text.charCodeAt(at);
    let letter = fold(code);
    if (letter === 0) {
      if (isUnspaced(code) && isUnspaced(text.charCodeAt(at + 1))) {
        const pair = mix(mix(SEED, code), text.charCodeAt(at + 1)) & HASH_MASK;
        visit(pair, pair, at, at + 1);
      }
      at++;
      continue;
    }
    const start = at;
    let word = SEED;
    let stem = SEED;
    while (letter !== 0) {
      word = mix(word, letter);
      const next = ++at < length ? text.charCodeAt(at) : 0;
      const nextLetter = code >= 97 && isUpper(next) ? 0 : fold(next);
      const pluralEnding = nextLetter === 0 && letter === LOWER_S && at - start > 3;
      if (at - start <= STEM_LETTERS && !pluralEnding) stem = word;
      code = next;
      letter = nextLetter;
    }
    visit(word & HASH_MASK, stem & HASH_MASK, start, at);
  }
}
