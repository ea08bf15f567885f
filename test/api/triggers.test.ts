import { createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { BEARER, makeTrigger, promAlert, promGroup, runOf, SECRET, waitingAgent } from "../support/hooks.ts";
import { useWaymark } from "../support/waymark.ts";

const { api } = await useWaymark({ withModel: false, vars: { SECRET_HOOK: "from-a-variable" } });
const bearer = (secret) => ({ authorization: `Bearer ${secret}` });
const told = async (run) => (await api.logged(run, "message.received")).map(({ text }) => text).join("\n");
const end = (delivery) => api.post(runOf(delivery), "cancel");

describe("a trigger's definition", () => {
  test("never shows a literal secret, and can be read, edited and saved", async () => {
    const trigger = await makeTrigger(api, { secret: [SECRET, "${secrets.HOOK}"] });
    const shown = await trigger.read();
    expect(shown.secret).toEqual(["[hidden]", "${secrets.HOOK}"]);
    expect(JSON.stringify([trigger.saved, await api.ok("GET", "/v1/triggers")])).not.toContain(SECRET);
    await api.ok("PUT", trigger.path, { ...shown, task: "Look at ${title} in ${input.labels.zone}" });
    const delivery = await trigger.send({ title: "Disk ${full}" });
    expect((await api.settled(runOf(delivery))).task).toBe("Look at Disk ${full} in (none)");
    await trigger.send({}, bearer("from-a-variable"));
    await trigger.change({ secret: "${secrets.HOOK}" });
    expect((await trigger.post({})).status).toBe(401);
  });

  test.for([
    [{ source: "nagios" }, "source"],
    [{ secret: "${secrets.ABSENT}" }, "secret"],
    [{ secret: "${secret.HOOK}" }, "secret"],
    [{ secret: "[hidden]" }, "secret"],
    [{ when: { path: "sevrity", equals: "high" } }, "when"],
    [{ when: { path: "severity", in: ["high", "dire"] } }, "when"],
    [{ group_by: ["label.service"] }, "group_by"],
    [{ task: "See ${secrets.HOOK}" }, "task"],
    [{ approvers: ["U1"] }, "approvers"],
    [{ source: undefined, secret: undefined, task: "x", cron: "61 * * * *" }, "cron"],
    [{ source: undefined, secret: undefined, task: "x", cron: "0 9 * * *", timezone: "Mars/Base" }, "timezone"],
  ])("%j is refused, naming the field", async ([more, field]) => {
    const body = { agent: await api.agent({}), source: "generic", secret: SECRET, ...more };
    expect(await api.call("PUT", "/v1/triggers/bad", body)).toMatchObject({ status: 422, body: { field } });
  });

  test.for([
    [{ equals: "Warning" }, ["warning"]],
    [{ in: ["P1", "error"] }, ["critical", "high"]],
    [{ gte: "high" }, ["critical", "high"]],
    [{ gt: "low", lt: "critical" }, ["high", "warning"]],
  ])("when reads the severity %j on the scale", async ([test, passing]) => {
    const trigger = await makeTrigger(api, { when: { all: [{ path: "input.severity", ...test }] } });
    const sample = ["critical", "high", "warning", "low"].map((severity) => ({ id: severity, severity }));
    const { would_start } = await api.ok("POST", `${trigger.path}/test`, sample);
    expect(would_start.map(({ input }) => input.key)).toEqual(passing);
  });

  test("group_by takes a label whose name holds dots", async () => {
    const trigger = await makeTrigger(api, { group_by: "labels.app.kubernetes.io/name" });
    const sample = [1, 2].map((id) => ({ id, labels: { "app.kubernetes.io/name": "shop" } }));
    expect((await api.ok("POST", `${trigger.path}/test`, sample)).would_start).toHaveLength(1);
  });

  test("a key that is limited to agents reaches only their triggers", async () => {
    const [mine, theirs] = [await makeTrigger(api), await makeTrigger(api)];
    const { key } = await api.ok("POST", "/v1/keys", { name: "team", scopes: ["admin"], agents: [mine.agent] });
    const team = api.as(key);
    expect((await team.ok("GET", "/v1/triggers")).data.map(({ name }) => name)).toEqual([mine.name]);
    for (const [method, tail] of [
      ["GET", ""],
      ["GET", "/deliveries"],
      ["POST", "/test"],
      ["DELETE", ""],
    ]) {
      expect((await team.call(method, theirs.path + tail)).status).toBe(404);
    }
    const body = { agent: mine.agent, source: "slack", secret: SECRET };
    expect((await team.call("PUT", theirs.path, body)).status).toBe(403);
    expect((await team.call("PUT", mine.path, { ...body, approves_for: [theirs.agent] })).status).toBe(403);
  });

  test("a deleted trigger takes nothing, and one made again starts afresh", async () => {
    const trigger = await makeTrigger(api);
    const first = await trigger.send({ id: 1 });
    await api.ok("DELETE", trigger.path);
    expect((await trigger.post({ id: 1 })).status).toBe(404);
    expect(JSON.stringify(await api.ok("GET", "/v1/triggers"))).not.toContain(trigger.name);
    await trigger.change({});
    expect((await trigger.send({ id: 1 })).runs).not.toEqual(first.runs);
  });

  test("a sample shows what would start, and leaves no trace", async () => {
    const trigger = await makeTrigger(api);
    const sample = { id: "a", title: "Disk full", severity: "SEV-1" };
    expect(await api.ok("POST", `${trigger.path}/test`, sample)).toMatchObject({
      outcome: "started",
      would_start: [{ task: "Triage this alert: Disk full", input: { severity: "critical", raw: sample } }],
    });
    expect([await trigger.deliveries(), (await trigger.read()).queued]).toEqual([[], 0]);
    expect((await trigger.send(sample)).outcome).toBe("started");
    expect(await api.ok("POST", `${trigger.path}/test`, sample)).toMatchObject({ outcome: "repeat", would_start: [] });
  });
});

describe("deliveries", () => {
  test("a run can be read as soon as the hook answers, and its input has the one shape", async () => {
    const trigger = await makeTrigger(api, { source: "alertmanager" });
    const payload = promGroup(promAlert("DiskFull", { severity: "Critical" }));
    const delivery = await trigger.send(payload);
    expect(await api.ok("GET", `/v1/runs/${delivery.runs[0]}`)).toMatchObject({
      trigger: trigger.name,
      input: { status: "firing", severity: "critical", title: "DiskFull on the shop", alerts: [{}], raw: payload },
    });
  });

  test("refusals and filtered alerts start nothing, and are listed with the reason", async () => {
    const trigger = await makeTrigger(api, { when: { path: "input.severity", in: ["critical", "high"] } });
    expect((await trigger.post({ severity: "high" }, bearer("wrong"))).status).toBe(401);
    expect((await trigger.post("{oops")).status).toBe(400);
    expect(await trigger.send({ severity: "low" })).toMatchObject({ outcome: "filtered", runs: [] });
    const first = await api.ok("GET", `${trigger.path}/deliveries?limit=2`);
    const rest = await api.ok("GET", `${trigger.path}/deliveries?cursor=${first.next_cursor}`);
    expect([...first.data, ...rest.data].map(({ outcome, reason }) => `${outcome}: ${reason}`)).toEqual([
      expect.stringMatching(/^filtered: .*when/),
      expect.stringMatching(/^rejected: .*not valid JSON/),
      expect.stringMatching(/^rejected: .*secret/),
    ]);
  });

  test("a Standard Webhook is taken once, and not when its timestamp is old", async () => {
    const secret = `whsec_${btoa("thirty-two bytes of secret here!")}`;
    const trigger = await makeTrigger(api, { secret });
    const body = '{"title":"Queue is stuck"}';
    const signed = (id, at = new Date()) => ({
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
      "webhook-signature": new Webhook(secret).sign(id, at, body),
    });
    const first = await trigger.send(body, signed("msg_1"));
    expect(await trigger.send(body, signed("msg_1"))).toMatchObject({ outcome: "duplicate", runs: first.runs });
    expect((await trigger.post(body, signed("msg_2", new Date(Date.now() - 600_000)))).status).toBe(401);
  });

  test("GitHub's form encoding gives the same alert as its JSON, with a long id whole", async () => {
    const trigger = await makeTrigger(api, { source: "github" });
    const json = '{"action":"opened","issue":{"id":9007199254740993123,"title":"C++ & café"}}';
    const send = (body) => {
      const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
      return trigger.send(body, { "x-github-event": "issues", "x-hub-signature-256": signature });
    };
    const first = await send(new URLSearchParams({ payload: json }).toString());
    expect(first.alerts).toMatchObject([{ key: ":issue:9007199254740993123", title: "C++ & café" }]);
    expect((await api.call("GET", `/v1/runs/${first.runs[0]}`)).text).toContain('"id":9007199254740993123');
    expect(await send(`\ufeff${json}\r\n`)).toMatchObject({ outcome: "repeat", runs: first.runs });
  });

  test("a secret that a payload echoes is not stored", async () => {
    const delivery = await (await makeTrigger(api)).send({ title: "Token from-a-variable leaked" });
    expect(JSON.stringify([delivery, await api.settled(runOf(delivery))])).not.toContain("from-a-variable");
  });
});

describe("one run per incident", () => {
  test("40 alerts at once, with four names, one workload and redeliveries, make one run", async () => {
    const trigger = await makeTrigger(api, { source: "alertmanager", group_by: ["labels.workload"] });
    const alerts = Array.from({ length: 40 }, (_, i) =>
      promAlert(`Name${i % 4}`, { workload: "shop", pod: `pod-${i}-x` }),
    );
    const deliveries = await Promise.all(
      [...alerts, ...alerts.slice(0, 10)].map((each) => trigger.send(promGroup(each))),
    );
    expect(new Set(deliveries.flatMap(({ runs }) => runs)).size).toBe(1);
    const run = runOf(deliveries[0]);
    const pods = async () =>
      (JSON.stringify((await api.settled(run)).input.alerts) + (await told(run))).match(/pod-\d+-x/g);
    await expect.poll(async () => (await pods()).toSorted()).toEqual(alerts.map(({ labels }) => labels.pod).toSorted());
    expect((await api.settled(run)).requests).toHaveLength(1);
    expect((await trigger.send(promGroup(promAlert("Name0", { workload: "mail" })))).outcome).toBe("started");
  });

  test("alerts that lack the group_by label are not lumped together", async () => {
    const trigger = await makeTrigger(api, { source: "alertmanager", group_by: "workload" });
    const shop = { workload: "shop" };
    const group = promGroup(promAlert("A"), promAlert("B"), promAlert("C", shop), promAlert("D", shop));
    expect((await trigger.send(group)).runs).toHaveLength(3);
  });

  test("a repeat joins, a late firing starts nothing, and a later outage is a new run", async () => {
    const trigger = await makeTrigger(api, { source: "alertmanager" });
    const firing = promGroup(promAlert("Down"));
    const first = await trigger.send(firing);
    expect(await trigger.send(firing)).toMatchObject({ outcome: "repeat", runs: first.runs });
    expect(await told(runOf(first))).toBe("");
    await trigger.send(promGroup(promAlert("Down", {}, { status: "resolved" })));
    expect(await told(runOf(first))).toContain('"status":"resolved"');
    expect((await api.settled(runOf(first))).status).toBe("waiting");
    expect(await trigger.send(firing)).toMatchObject({ outcome: "repeat", runs: first.runs });
    const later = await trigger.send(promGroup(promAlert("Down", {}, { startsAt: "2026-03-02T10:00:00Z" })));
    expect(later.outcome).toBe("started");
    expect(later.runs).not.toEqual(first.runs);
  });

  test("by the sender's clock, a resolution that overtakes its alert wins and a stale one loses", async () => {
    const trigger = await makeTrigger(api, { fields: { at: "time" }, on_resolved: "cancel" });
    const send = (status, time) => trigger.send({ id: "a", status, time: `2026-03-01T${time}:00Z` });
    await send("resolved", "10:05");
    expect((await send("firing", "10:00")).runs).toEqual([]);
    const again = await send("firing", "11:00");
    await send("resolved", "10:05");
    expect((await api.settled(runOf(again))).status).toBe("waiting");
  });

  test("a rise in severity is told to a live run, and reopens one that has ended", async () => {
    const trigger = await makeTrigger(api);
    const first = await trigger.send({ id: "a", severity: "low" });
    expect(await trigger.send({ id: "a", severity: "high" })).toMatchObject({ outcome: "escalated", runs: first.runs });
    expect(await told(runOf(first))).toContain('"severity":"high"');
    await end(first);
    expect((await trigger.send({ id: "a", severity: "medium" })).runs).toEqual(first.runs);
    const reopened = await trigger.send({ id: "a", severity: "critical" });
    expect(await api.settled(runOf(reopened))).toMatchObject({
      status: "waiting",
      input: { severity: "critical", raw: { severity: "critical" } },
      metadata: { reopens: first.runs[0] },
    });
  });

  test("on_resolved cancels the run and voids its approval once every alert has resolved", async () => {
    const trigger = await makeTrigger(api, { group_by: "zone", on_resolved: "cancel" });
    const alert = (id, status) => ({ id, status, labels: { zone: "eu" } });
    const run = await api.settled(runOf(await trigger.send([alert("a"), alert("b")])));
    await trigger.send([alert("a", "OK"), alert("b", "OK"), alert("c")]);
    expect((await api.settled(run)).status).toBe("waiting");
    await trigger.send(alert("c", "Resolved"));
    expect(await api.settled(run)).toMatchObject({ status: "cancelled", requests: [] });
    const approval = { request_id: run.requests[0].id, action: "approve" };
    expect((await api.call("POST", `/v1/runs/${run.id}/decisions`, approval)).status).toBe(409);
    expect((await trigger.send(alert("a"))).outcome).toBe("started");
  });
});

describe("the queue", () => {
  test("past max_runs_per_hour incidents queue, worst first, and a full queue acknowledges nothing", async () => {
    const trigger = await makeTrigger(api, { max_runs_per_hour: 1, max_queued: 2 });
    await trigger.send({ id: 1 });
    const low = await trigger.send({ id: 2, severity: "low" });
    const critical = await trigger.send({ id: 3, severity: "critical" });
    expect(low).toMatchObject({ outcome: "queued", queued: low.runs, reason: expect.stringContaining("per_hour") });
    expect(await trigger.read()).toMatchObject({ queued: 2, queue: [{ run: critical.runs[0] }, { run: low.runs[0] }] });
    const delivery = [{ id: 4 }, { ...BEARER, "idempotency-key": "4" }];
    expect(await trigger.post(...delivery)).toMatchObject({ status: 503, body: { retry_after: 60 } });
    expect((await trigger.send({ id: 2, severity: "low" })).runs).toEqual(low.runs);

    await trigger.change({ max_runs_per_hour: 2 });
    await expect.poll(async () => (await api.call("GET", `/v1/runs/${critical.runs[0]}`)).status).toBe(200);
    expect((await trigger.read()).queue).toMatchObject([{ run: low.runs[0] }]);
    expect((await trigger.send(...delivery)).outcome).toBe("queued");
  });

  test("an incident that resolves in the queue is withdrawn", async () => {
    const trigger = await makeTrigger(api, { max_runs_per_hour: 1, on_resolved: "cancel" });
    const { queued } = await trigger.send([{ id: 1 }, { id: 2 }]);
    expect(await trigger.send({ id: 2, status: "resolved" })).toMatchObject({ outcome: "resolved", runs: [] });
    expect((await trigger.read()).queued).toBe(0);
    expect((await api.call("GET", `/v1/runs/${queued[0]}`)).body).toMatchObject({ status: 410, code: "run_withdrawn" });
  });

  test("a queued run's id says why it waits, on every route, to those who may know", async () => {
    const trigger = await makeTrigger(api, { max_runs_per_hour: 1 });
    const [id] = (await trigger.send([{ id: 1 }, { id: 2 }])).queued;
    for (const route of ["GET ", "GET /events", "GET /report", "POST /cancel"]) {
      const [method, tail] = route.split(" ");
      const { body, headers } = await api.call(method, `/v1/runs/${id}${tail}`);
      expect(body).toMatchObject({ status: 409, code: "run_queued", detail: expect.stringContaining("per_hour") });
      expect(headers.get("retry-after")).toBe("5");
    }
    const { key } = await api.ok("POST", "/v1/keys", { name: "other", scopes: ["read"], agents: ["other"] });
    expect((await api.as(key).call("GET", `/v1/runs/${id}`)).status).toBe(404);
    expect((await api.call("GET", `/v1/runs/${id.slice(0, -8)}00000000`)).status).toBe(404);
  });

  test("of a burst, only those past the hourly limit are called queued, and the rest can be read at once", async () => {
    const trigger = await makeTrigger(api, { max_runs_per_hour: 14 });
    const { runs, queued } = await trigger.send(Array.from({ length: 16 }, (_, id) => ({ id })));
    expect(queued).toEqual(runs.slice(14));
    expect((await api.ok("GET", `/v1/runs/${runs[13]}`)).input.key).toBe("13");
  });

  test("an agent at max_live_runs takes the next incident when a run ends", async () => {
    const trigger = await makeTrigger(api, {}, waitingAgent({ max_live_runs: 1 }));
    const first = await trigger.send({ id: 1 });
    await api.settled(runOf(first));
    const second = await trigger.send({ id: 2 });
    expect((await api.call("GET", `/v1/runs/${second.runs[0]}`)).body.detail).toContain("live runs");
    const queued = { outcome: "queued", reason: expect.stringContaining("live runs") };
    expect((await trigger.deliveries())[0]).toMatchObject(queued);
    expect(await trigger.send({ id: 3 })).toMatchObject(queued);
    await end(first);
    await expect.poll(async () => (await api.call("GET", `/v1/runs/${second.runs[0]}`)).status).toBe(200);
  });
});
