/** A shuffled copy, the same for the same seed. */
export function shuffled<T>(items: T[], seed: number): T[] {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const keyed = items.map((item) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return { item, key: state };
  });
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}
