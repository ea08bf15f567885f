// Runs Schemathesis against the built Worker and its own OpenAPI document. Further arguments go to `schemathesis run`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Response } from "miniflare";
import { build } from "../../scripts/build.ts";
import { serve } from "../../src/local/serve.ts";
import { apiClient, ROOT_KEY } from "../support/api.ts";
import { listenOnLoopback } from "../support/loopback.ts";

const CHECKS = [
  "not_a_server_error",
  "status_code_conformance",
  "content_type_conformance",
  "response_schema_conformance",
];
const MODEL_REPLY = { choices: [{ index: 0, delta: { role: "assistant", content: "Done." }, finish_reason: "stop" }] };

/** Stands in for the whole network, so that a generated URL reaches nobody. */
function answerLocally({ url }) {
  if (!url.endsWith("/chat/completions")) return Response.json({ ok: true });
  const headers = { "content-type": "text/event-stream" };
  return new Response(`data: ${JSON.stringify(MODEL_REPLY)}\n\ndata: [DONE]\n\n`, { headers });
}

/** Gives a configuration that sends most requests to things that exist, where a random id would stop at 404. */
async function seed(api) {
  const tool = (name, effect) => ({ name, effect, http: { method: "POST", url: `https://tools.invalid/${name}` } });
  const steps = ["look", "act"].map((name) => ({ id: name, tool: name }));
  const definition = { tools: [tool("look", "read"), tool("act", "write")], planning: { checkpoint: "on_surprise" } };
  const [agent, edited] = [await api.agent(definition), await api.agent(definition)];
  const start = () => api.start(agent, { plan: { steps } }).then(api.settled);
  const [waiting, spare] = [await start(), await api.post(await start(), "cancel")];
  const runs = [await start(), await api.decide(await start(), "approve"), await api.post(await start(), "cancel")];
  await api.ok("PUT", "/v1/triggers/hook", { agent, source: "generic", secret: "${secrets.HOOK}" });
  const values = {
    runs: runs.map(({ id }) => id),
    names: [agent, "hook"],
    agents: [agent],
    waiting: [waiting.id],
    requests: [waiting.requests[0].id],
    spare_runs: [spare.id],
    spare_names: [edited],
  };
  const use = (places) => {
    const bindings = Object.entries(places).map(([place, name]) => {
      return `"${place}" = { dictionary = "${name}", probability = 0.9 }`;
    });
    return `parameters = { ${bindings.join(", ")} }`;
  };
  return [
    use({ "path.id": "runs", "path.name": "names", "body.agent": "agents" }),
    ...Object.entries(values).map(([name, list]) => `[dictionaries.${name}]\nvalues = ${JSON.stringify(list)}`),
    `[[operations]]\ninclude-method = ["PUT", "DELETE"]`,
    use({ "path.id": "spare_runs", "path.name": "spare_names" }),
    `[[operations]]\ninclude-path = "/v1/runs/{id}/decisions"`,
    use({ "path.id": "waiting", "body.request_id": "requests" }),
  ].join("\n");
}

await build();
const bystander = await listenOnLoopback((_request, _body, response) => response.writeHead(400).end());
const served = await serve({
  port: 0,
  outbound: answerLocally,
  vars: {
    WAYMARK_API_KEY: ROOT_KEY,
    WAYMARK_LOG_LEVEL: "error",
    WAYMARK_MODEL: "scripted",
    OPENAI_BASE_URL: `${bystander.origin}/v1`,
    SECRET_HOOK: "hook-secret",
  },
});
const folder = mkdtempSync(join(tmpdir(), "waymark-fuzz-"));
try {
  const api = apiClient((path, init) => fetch(served.url + path, init));
  // The server at the model's address refuses everything, so an answer shows that the Worker's calls are caught.
  const { result } = await api.run({}, { mode: "never" });
  assert.equal(result?.answer, "Done.", "The Worker's outgoing calls are not caught, so nothing was fuzzed.");
  writeFileSync(join(folder, "schemathesis.toml"), await seed(api));

  const args = [
    ...["run", `${served.url}/openapi.json`, "--header", `Authorization: Bearer ${ROOT_KEY}`],
    ...["--checks", CHECKS.join(), "--max-redirects", "0", "--suppress-health-check", "all"],
    ...process.argv.slice(2),
  ];
  const child = spawn(process.env.SCHEMATHESIS ?? "schemathesis", args, { cwd: folder, stdio: "inherit" });
  [process.exitCode] = await once(child, "close").catch((error) => {
    console.error(`${error.message}. Run \`pip install schemathesis\`, or set SCHEMATHESIS to its path.`);
    return [1];
  });
} finally {
  await served.stop();
  await bystander.close();
  rmSync(folder, { recursive: true });
}
