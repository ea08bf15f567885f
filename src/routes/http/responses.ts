import { PROBLEM_STATUS, type ProblemDetail } from "../../problems.ts";

/** `text` is JSON already. */
export function jsonText(text: string, status = 200, headers: Record<string, string> = {}): Response {
  return new Response(text, {
    status,
    headers: { "content-type": "application/json", "cache-control": "no-store", ...headers },
  });
}

export function json(value: unknown, status = 200, headers: Record<string, string> = {}): Response {
  return jsonText(JSON.stringify(value), status, headers);
}

export function noContent(): Response {
  return new Response(null, { status: 204 });
}

export function problemResponse(problem: ProblemDetail, headers: Record<string, string> = {}): Response {
  const status = PROBLEM_STATUS[problem.code];
  const title = problem.code.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());
  return json({ type: `urn:waymark:problem:${problem.code}`, title, status, ...problem }, status, {
    "content-type": "application/problem+json",
    ...(status === 401 && { "www-authenticate": "Bearer" }),
    ...(problem.retry_after !== undefined && { "retry-after": String(problem.retry_after) }),
    ...headers,
  });
}
