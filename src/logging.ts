/** One JSON line, which Workers Logs indexes by field. */
export function logError(message: string, error: unknown, fields: Record<string, unknown> = {}): void {
  // Drizzle's own message holds the query's parameters, so the cause alone is logged where there is one.
  const root = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const cause = root instanceof Error ? (root.stack ?? root.message) : String(root);
  console.error(JSON.stringify({ level: "error", message, ...fields, cause }));
}

export function logInfo(message: string, fields: Record<string, unknown>): void {
  console.log(JSON.stringify({ level: "info", message, ...fields }));
}
