import { applyD1Migrations } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { expect, inject } from "vitest";
import { apiClient } from "../support/api.ts";

await applyD1Migrations(env.DB, env.MIGRATIONS);

const relay = inject("relayUrl");

export const api = apiClient((path, init) => exports.default.fetch(`http://waymark${path}`, init));
export const stubOf = ({ id }) => env.RUN.getByName(id);

/** The calls to the relay whose path or body holds `about`. */
export function outgoing(about: string) {
  return {
    count: async () => Number(await (await fetch(`${relay}/_count?about=${about}`)).text()),
    /** Waits for the next call, which stays in flight until `reply`. */
    async next() {
      let call = null;
      await expect
        .poll(async () => {
          call = await (await fetch(`${relay}/_next?about=${about}`)).json();
          return call;
        })
        .not.toBeNull();
      const reply = async (value: unknown) => {
        await (await fetch(`${relay}/_reply?id=${call.id}`, { method: "POST", body: JSON.stringify(value) })).text();
      };
      const say = (content: string) =>
        reply({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] });
      return { ...call, reply, say };
    },
  };
}

/** Starts a run whose plan is one call to a tool of its own. */
export async function startOneCall(tool: object, agent: object = {}) {
  const path = crypto.randomUUID();
  const tools = [{ name: "act", http: { method: "POST", url: `${relay}/${path}` }, ...tool }];
  const name = await api.agent({ approval: "never", tools, ...agent });
  const run = await api.start(name, { plan: { steps: [{ id: "act", tool: "act" }], answer: "Done." } });
  return { run, tool: outgoing(path) };
}
