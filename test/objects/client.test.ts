import { exports } from "cloudflare:workers";
import { expect, test } from "vitest";
import { Waymark } from "../../src/client/index.ts";
import { ROOT_KEY } from "../support/api.ts";
import { api } from "./support.ts";

test("the client runs a tool and reads the events from inside a Worker, over a binding", async () => {
  const client = new Waymark({
    url: "http://waymark",
    key: ROOT_KEY,
    fetch: (url, init) => exports.default.fetch(url, init),
  });
  const agent = await api.agent({ tools: [{ name: "double", effect: "read" }] });
  const plan = { steps: [{ id: "twice", tool: "double", args: { n: 21 } }], answer: "${twice}" };
  const run = await client.run({ agent, task: "Double it", plan }, { tools: { double: ({ n }) => n * 2 } });
  expect(run.result.answer).toBe(42);
  expect(await Array.fromAsync(client.runs.events(run.id))).toEqual(await api.events(run));
});
