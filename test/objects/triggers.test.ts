import { abortAllDurableObjects, evictDurableObject, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, expect, inject, test, vi } from "vitest";
import { makeTrigger, runOf, waitingAgent } from "../support/hooks.ts";
import { api, outgoing, stubOf } from "./support.ts";

const MINUTE = 60_000;
const objectOf = ({ name }) => env.TRIGGER.getByName(name);
const exists = async (delivery) => (await api.call("GET", `/v1/runs/${delivery.runs[0]}`)).status === 200;
const alarmOf = (stub) => runInDurableObject(stub, (_object, { storage }) => storage.getAlarm());

/** Moves the clock that the objects read. Their alarms are then run by hand. */
function later(ms) {
  vi.setSystemTime(Date.now() + ms);
}

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test("a delivery to an unknown trigger creates no storage", async () => {
  expect((await api.call("POST", "/v1/hooks/nobody", {})).status).toBe(404);
  const stored = await runInDurableObject(objectOf({ name: "nobody" }), (_object, { storage }) => [
    ...storage.sql.exec("select name from sqlite_master where name not like '\\_cf%' escape '\\'"),
    ...storage.kv.list(),
  ]);
  expect(stored).toEqual([]);
});

test("an alert acknowledged during a D1 outage outlasts a crash, and starts the run that was promised", async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const trigger = await makeTrigger(api);
  await env.DB.exec("alter table agents rename to away");
  const delivery = await trigger.send({ id: 1, title: "Disk full" });
  const queued = [{ outcome: "queued", reason: expect.stringContaining("unavailable"), queued: delivery.runs }];
  await expect.poll(trigger.deliveries).toMatchObject(queued);
  await abortAllDurableObjects();
  await env.DB.exec("alter table away rename to agents");
  later(MINUTE);
  await runDurableObjectAlarm(objectOf(trigger));
  await expect.poll(() => exists(delivery)).toBe(true);
  expect((await api.settled(runOf(delivery))).input.raw).toEqual({ id: 1, title: "Disk full" });
});

test("the queue moves when the hour is up, with the alerts that joined meanwhile", async () => {
  const trigger = await makeTrigger(api, { max_runs_per_hour: 1, group_by: "zone" });
  await trigger.send({ id: 1 });
  const queued = await trigger.send({ id: 2, labels: { zone: "eu" } });
  await trigger.send({ id: 3, severity: "critical", labels: { zone: "eu" } });
  later(59 * MINUTE);
  await runDurableObjectAlarm(objectOf(trigger));
  expect((await trigger.read()).queued).toBe(1);
  later(2 * MINUTE);
  await runDurableObjectAlarm(objectOf(trigger));
  await expect.poll(() => exists(queued)).toBe(true);
  expect((await api.settled(runOf(queued))).input).toMatchObject({
    severity: "critical",
    alerts: [{ key: "3" }, { key: "2" }],
  });
});

test("a group closes after its window, and an alert is new again after a silence", async () => {
  const trigger = await makeTrigger(api, { group_by: "zone", group_window_seconds: 600, repeat_window_seconds: 3_600 });
  const outcomeAfter = async (minutes, id) => {
    later(minutes * MINUTE);
    return (await trigger.send({ id, labels: { zone: "eu" } })).outcome;
  };
  const outcomes = [];
  for (const step of [
    [0, "a"],
    [9, "b"],
    [2, "c"],
    [40, "a"],
    [59, "a"],
    [61, "a"],
  ])
    outcomes.push(await outcomeAfter(...step));
  expect(outcomes).toEqual(["started", "joined", "started", "repeat", "repeat", "started"]);
});

test("a schedule fires once however often its alarm runs, and missed firings become one", async () => {
  vi.setSystemTime("2097-01-10T12:00:00Z");
  const trigger = await makeTrigger(api, { cron: "0 9 * * *", timezone: "Asia/Tokyo", task: "Report for ${input.at}" });
  expect(trigger.saved.next_run_at).toBe("2097-01-11T00:00:00.000Z");
  expect(await alarmOf(objectOf(trigger))).toBe(Date.parse(trigger.saved.next_run_at));
  await runDurableObjectAlarm(objectOf(trigger));
  expect(await trigger.deliveries()).toEqual([]);

  vi.setSystemTime("2097-01-11T00:00:00Z");
  await trigger.change({ max_queued: 5 });
  await runDurableObjectAlarm(objectOf(trigger));
  await abortAllDurableObjects();
  expect(await runDurableObjectAlarm(objectOf(trigger))).toBe(true);
  const [fired, ...others] = await trigger.deliveries();
  expect(others).toEqual([]);
  expect(await api.settled(runOf(fired))).toMatchObject({
    task: "Report for 2097-01-11T00:00:00.000Z",
    trigger: trigger.name,
  });

  vi.setSystemTime("2097-01-15T06:00:00Z");
  await runDurableObjectAlarm(objectOf(trigger));
  expect(await trigger.deliveries()).toHaveLength(2);
  expect((await trigger.read()).next_run_at).toBe("2097-01-16T00:00:00.000Z");
  await api.ok("DELETE", trigger.path);
  expect(await alarmOf(objectOf(trigger))).toBeNull();
});

async function announcing(more = {}) {
  const path = crypto.randomUUID();
  const notify = [{ url: `${inject("relayUrl")}/${path}`, ...more }];
  return { run: await api.run(waitingAgent({ notify, request_ttl_seconds: 604_800 })), receiver: outgoing(path) };
}

test("a notification in flight at a crash is sent again", async () => {
  const { run, receiver } = await announcing();
  const first = await receiver.next();
  await abortAllDurableObjects();
  await runDurableObjectAlarm(stubOf(run));
  const second = await receiver.next();
  expect(second.body).toBe(first.body);
  await second.reply({});
});

test("a notification's backoff outlasts eviction, and it is given up after a day", async () => {
  const errors = vi.spyOn(console, "error").mockImplementation(() => {});
  vi.setSystemTime("2097-01-10T12:00:00Z");
  const { run, receiver } = await announcing({ format: "slack" });
  const stored = (key) => runInDurableObject(stubOf(run), (_run, { storage }) => storage.kv.get(`cursor:${key}`));
  await (await receiver.next()).reply({ ok: false });
  await expect.poll(async () => [await stored("notify:0:failures"), await stored("d1")]).toEqual([1, run.last_seq]);
  await evictDurableObject(stubOf(run));
  await runDurableObjectAlarm(stubOf(run));
  expect([await receiver.count(), await alarmOf(stubOf(run))]).toEqual([1, Date.now() + 1_000]);
  later(25 * 60 * MINUTE);
  await runDurableObjectAlarm(stubOf(run));
  await (await receiver.next()).reply({ ok: false });
  await expect.poll(() => stored("notify:0")).toBe(run.last_seq);
  expect(errors.mock.calls.join()).toContain("given up");
});
