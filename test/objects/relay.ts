// Tests that run inside workerd cannot listen on a port. This loopback server holds each call that the Worker makes
// until a test takes it from /_next and answers it at /_reply.
import type { ServerResponse } from "node:http";
import type { TestProject } from "vitest/node";
import { listenOnLoopback } from "../support/loopback.ts";

export default async function setup(project: TestProject) {
  const held: { path: string; body: string; key: unknown; response: ServerResponse; taken?: boolean }[] = [];
  const { origin, close } = await listenOnLoopback((request, body, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", origin);
    const about = held.filter((call) => (call.path + call.body).includes(searchParams.get("about") ?? ""));
    if (pathname === "/_count") return response.end(String(about.length));
    if (pathname === "/_next") {
      const call = about.find(({ taken }) => !taken);
      if (call) call.taken = true;
      return response.end(JSON.stringify(call ? { id: held.indexOf(call), body: call.body, key: call.key } : null));
    }
    if (pathname === "/_reply") {
      held[Number(searchParams.get("id"))].response.writeHead(200, { "content-type": "application/json" }).end(body);
      return response.end();
    }
    held.push({ path: pathname, body, key: request.headers["idempotency-key"], response });
  });
  project.provide("relayUrl", origin);
  return close;
}
