// A throw-away Waymark on loopback, for the scripts that exercise triggers.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "../../scripts/build.ts";
import { serve } from "../../src/local/serve.ts";

/** Needs no model: every run follows one runbook, and waits for its write to be approved. */
export const TRIAGE = {
  tools: [{ name: "open_ticket" }],
  runbooks: {
    alert: { steps: [{ id: "ticket", tool: "open_ticket", args: { title: "${input.title}" } }], answer: "Filed." },
  },
  planning: { rules: [{ runbook: "alert" }] },
};

export interface Waymark {
  url: string;
  /** For a trigger. */
  secret: string;
  call<T>(method: string, path: string, body?: object): Promise<T>;
  stop(): Promise<void>;
}

export async function startWaymark(): Promise<Waymark> {
  await build();
  const [key, stateDir] = [randomUUID(), mkdtempSync(join(tmpdir(), "waymark-triggers-"))];
  const { url, stop } = await serve({ port: 0, stateDir, quiet: true, vars: { WAYMARK_API_KEY: key } });
  return {
    url,
    secret: randomUUID(),
    async call(method, path, body) {
      const response = await fetch(url + path, {
        method,
        body: JSON.stringify(body),
        headers: { authorization: `Bearer ${key}` },
      });
      const text = await response.text();
      assert(response.ok, text);
      return JSON.parse(text);
    },
    stop: () => stop().then(() => rmSync(stateDir, { recursive: true })),
  };
}
