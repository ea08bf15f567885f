/** Words are handled as hashes, so that reading a task and a catalogue builds no strings. */
export type WordVisitor = (word: number, stem: number, start: number, end: number) => void;

const SEED = 0x811c9dc5 | 0;
const PRIME = 0x01000193;
const STEM_LETTERS = 5;
const LOWER_S = 115;
/** Keeps hashes within the engine's small integers, which makes them quick map keys. */
const HASH_MASK = 0x3fffffff;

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

/** Looking the method up on each string is slow once the engine has seen its several forms of string. */
const { charCodeAt } = String.prototype;
const FOLDED = Uint16Array.from({ length: 0x500 }, (_, code) => fold(code));

/**
 * Visits the words of the first `limit` characters, splitting camelCase. A stem is a word's first five letters, less a
 * plural "s". Unspaced scripts give each pair of adjacent characters, and other scripts give nothing.
 */
export function visitWords(text: string, limit: number, visit: WordVisitor): void {
  const length = Math.min(text.length, limit);
  const folded = FOLDED;
  let start = 0;
  let word = SEED;
  let stem = SEED;
  let stemBefore = SEED;
  let previous = 0;
  for (let at = 0; at <= length; at++) {
    const code = at < length ? charCodeAt.call(text, at) : 0;
    const letter = code < folded.length ? (folded[code] as number) : 0;
    if (at > start && (letter === 0 || (code <= 90 && code >= 65 && previous >= 97))) {
      const size = at - start;
      const plural = size > 3 && size <= STEM_LETTERS && folded[previous] === LOWER_S;
      visit(word & HASH_MASK, (plural ? stemBefore : stem) & HASH_MASK, start, at);
      start = at;
      word = SEED;
    }
    if (letter !== 0) {
      word = Math.imul(word ^ letter, PRIME);
      if (at - start < STEM_LETTERS) {
        stemBefore = stem;
        stem = word;
      }
    } else {
      start = at + 1;
      if (code >= 0x3040 && isUnspaced(code) && isUnspaced(previous)) {
        const pair = Math.imul(Math.imul(SEED ^ previous, PRIME) ^ code, PRIME) & HASH_MASK;
        visit(pair, pair, at - 1, at);
      }
    }
    previous = code;
  }
}
