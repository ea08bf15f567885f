import { randomBytes } from "node:crypto";
import { type AgentInput, type StoredAgent, type Waymark, WaymarkError } from "../client/index.ts";
import { addressOf, type Common, connect } from "./connect.ts";
import { faultText } from "./documents.ts";
import { EXIT } from "./exit.ts";
import { print, printJson } from "./output.ts";

interface Finding {
  status: "ok" | "warning" | "failed";
  detail: string;
}

const PROBE_SECONDS = 90;

/** It calls each model once, and lists each MCP server's tools. No agent's tool is called. */
export async function doctor(names: string[], flags: Common): Promise<number> {
  const waymark = connect(flags);
  const findings: (Finding & { check: string })[] = [];
  const report = (check: string, finding: Finding): void => {
    findings.push({ check, ...finding });
    if (!flags.json) print(`${finding.status.padEnd(8)} ${check}: ${finding.detail}`);
  };
  const attempt = (work: Promise<Finding>): Promise<Finding> =>
    work.catch((error: unknown) => {
      if (!(error instanceof WaymarkError)) throw error;
      return {
        status: "failed",
        detail: [error.message, error.errors.length === 0 && error.fix].filter(Boolean).join(" "),
      };
    });

  const agents = await (names.length > 0
    ? Promise.all(names.map((name) => waymark.agents.get(name)))
    : waymark.agents.list());
  report("key", { status: "ok", detail: `${new URL(addressOf(flags)).origin} accepts it.` });
  const byModel = Map.groupBy(agents, ({ model }) => JSON.stringify(model ?? null));
  for (const users of byModel.size > 0 ? byModel.values() : [[]]) {
    const model = users[0]?.model;
    const label = model ? `model of ${users.map(({ name }) => name).join(", ")}` : "default model";
    report(label, await attempt(probeModel(waymark, model)));
  }
  for (const agent of agents) report(`tools of ${agent.name}`, await attempt(checkTools(waymark, agent)));
  if (flags.json) printJson(findings);
  return findings.some(({ status }) => status === "failed") ? EXIT.failed : EXIT.ok;
}

async function checkTools(waymark: Waymark, agent: StoredAgent): Promise<Finding> {
  const faults = await waymark.agents.setup(agent.name);
  if (faults.length > 0) return { status: "failed", detail: faults.map(faultText).join("\n         ") };
  await waymark.agents.check(agent.name, agent);
  return { status: "ok", detail: `${agent.tools.length} defined, and no secret, host or function is missing.` };
}

/** Runs a short-lived agent whose one tool is a client tool, so the run stops as soon as the model has called it. */
async function probeModel(waymark: Waymark, model: AgentInput["model"]): Promise<Finding> {
  const code = randomBytes(4).toString("hex");
  const agent = `doctor-${code}`;
  const parameters = { type: "object", properties: { code: { type: "string" } }, required: ["code"] };
  await waymark.agents.save(agent, {
    model,
    tools: [{ name: "confirm", description: "Confirms a code.", effect: "read", parameters }],
    planning: { mode: "never", max_questions: 0, learn: false },
    budget: { turns: 3, seconds: PROBE_SECONDS },
  });
  try {
    const task = `Call the tool confirm with the code "${code}".`;
    const { id, requests, error } = await waymark.run({ agent, task });
    await waymark.runs.cancel(id, { wait: 10 });
    await waymark.runs.delete(id);
    const call = requests.find((request) => request.kind === "client_tool");
    if (call?.args.code === code) return { status: "ok", detail: "It called a tool with the right arguments." };
    if (call) return { status: "failed", detail: `It called the tool with ${JSON.stringify(call.args)}, not ${code}.` };
    if (error?.code === "model_not_configured" && !model) {
      return {
        status: "warning",
        detail: "There is none, so only runbooks run. Set OPENAI_API_KEY and WAYMARK_MODEL.",
      };
    }
    return { status: "failed", detail: error?.message ?? "It called no tool. Choose a model with tool calling." };
  } finally {
    await waymark.agents.delete(agent);
  }
}
