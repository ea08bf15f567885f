const NOT_PLAIN = /[^\t\n\r -/:-~]/g;

/**
 * Errs on the high side, since budgets reserve by it. Common tokenizers take about four characters of English or three
 * of JSON to a token, while digits and other scripts can take a token each.
 */
export function estimateTokens(text: string): number {
  const plain = text.replace(NOT_PLAIN, "").length;
  return Math.ceil(plain / 3) + (text.length - plain);
}
