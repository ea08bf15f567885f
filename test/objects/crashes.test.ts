import { abortAllDurableObjects, evictDurableObject, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { api, outgoing, startOneCall, stubOf } from "./support.ts";

const storedStatus = (run) => env.DB.prepare("select status from runs where id = ?").bind(run.id).first("status");

test("a write that outlasts the watchdog is slow, not crashed", async () => {
  const { run, tool } = await startOneCall({ effect: "write" });
  const call = await tool.next();
  for (let i = 0; i < 3; i++) expect(await runDurableObjectAlarm(stubOf(run))).toBe(true);
  await call.reply({ ok: true });
  expect((await api.settled(run)).status).toBe("succeeded");
  expect(await tool.count()).toBe(1);
});

test("after a crash with a write in flight, a person is asked and the write is not sent again", async () => {
  const { run, tool } = await startOneCall({ effect: "write" });
  const call = await tool.next();
  await abortAllDurableObjects();
  const waiting = await api.settled(run);
  expect(waiting.requests).toMatchObject([{ kind: "unknown_outcome", tool: "act", idempotency_key: call.key }]);
  expect((await api.decide(waiting, "assume_done")).status).toBe("succeeded");
  expect(await tool.count()).toBe(1);
});

test.for([{ effect: "read" }, { effect: "write", idempotent: true }])(
  "after a crash, %o is sent again with the same key",
  async (definition) => {
    const { run, tool } = await startOneCall(definition);
    const first = await tool.next();
    await abortAllDurableObjects();
    await api.ok("GET", `/v1/runs/${run.id}`);
    const second = await tool.next();
    expect(second.key).toBe(first.key);
    await second.reply({});
    expect(await api.settled(run)).toMatchObject({ status: "succeeded", usage: { tool_calls: 2 } });
  },
);

test("a run whose object dies just after it starts finishes with no further request", async () => {
  const task = crypto.randomUUID();
  const run = await api.start(await api.agent({}), { task, mode: "never" });
  const model = outgoing(task);
  await model.next();
  await abortAllDurableObjects();
  await runDurableObjectAlarm(stubOf(run));
  await (await model.next()).say("Finished.");
  await expect.poll(() => storedStatus(run)).toBe("succeeded");
});

test("an alarm that fails seven times in a row is set again each time, and the run goes on", async () => {
  const { run, tool } = await startOneCall({ effect: "read" });
  await tool.next();
  await abortAllDurableObjects();
  const rename = (from, to) =>
    runInDurableObject(stubOf(run), (_run, { storage }) => {
      vi.spyOn(console, "error").mockImplementation(() => {});
      storage.sql.exec(`alter table log rename column ${from} to ${to}`);
    });
  await rename("text", "unreadable");
  for (let i = 0; i < 7; i++) expect(await runDurableObjectAlarm(stubOf(run))).toBe(true);
  expect(await tool.count()).toBe(1);
  await rename("unreadable", "text");
  expect(await runDurableObjectAlarm(stubOf(run))).toBe(true);
  await (await tool.next()).reply({});
  await expect.poll(() => storedStatus(run)).toBe("succeeded");
});

test("a waiting run leaves memory with its WebSocket open, and both go on after the approval", async () => {
  const { run, tool } = await startOneCall({ effect: "write" }, { approval: "writes" });
  const waiting = await api.settled(run);
  const { webSocket } = await api.raw("GET", `/v1/runs/${run.id}/events`, undefined, { upgrade: "websocket" });
  const seen = [];
  webSocket.addEventListener("message", ({ data }) => void seen.push(JSON.parse(data)));
  const closed = new Promise((resolve) => webSocket.addEventListener("close", ({ code }) => resolve(code)));
  webSocket.accept();
  await expect.poll(() => storedStatus(run)).toBe("waiting");
  await evictDurableObject(stubOf(run));

  const decided = api.decide(waiting, "approve");
  await (await tool.next()).reply({});
  expect((await decided).status).toBe("succeeded");
  expect(await closed).toBe(1000);
  expect(seen).toEqual(await api.events(run));
});
