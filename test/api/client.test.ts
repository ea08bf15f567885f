import { describe, expect, onTestFinished, test } from "vitest";
import { parseJson, Waymark, WaymarkError } from "../../src/client/index.ts";
import { ROOT_KEY } from "../support/api.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { useWaymark } from "../support/waymark.ts";

const { api, model, tools, url } = await useWaymark();
const connect = (more = {}) => new Waymark({ url, key: ROOT_KEY, retryDelayMs: 1, ...more });
const client = connect();
const planning = { checkpoint: "on_surprise" };
const agent = await api.agent({
  planning,
  tools: [tools.read("look"), tools.write("pay"), { name: "local", effect: "read" }],
});
const planned = (steps, answer = "Done.") => ({ agent, task: "Do it", plan: { steps, answer } });
const look = { id: "look", tool: "look", args: { city: "Zürich" } };
const pay = { id: "pay", tool: "pay", args: { amount: 5 } };
const approve = (run) => client.runs.decide(run.id, { request_id: run.requests[0].id, action: "approve" });

/** A client whose requests pass through `relay`, which may break the connection. */
async function through(relay) {
  const proxy = await listenOnLoopback(({ method, url: path, headers }, body, response) => {
    const { host: _host, connection: _connection, "content-length": _length, ...kept } = headers;
    return relay(() => fetch(url + path, { method, headers: kept, body: body || undefined }), response, path);
  });
  onTestFinished(proxy.close);
  return connect({ url: proxy.origin });
}

async function pass(upstream, response) {
  response.writeHead(upstream.status, { "content-type": upstream.headers.get("content-type") });
  response.end(await upstream.text());
}

describe("runs", () => {
  test("run stops at a request, and a wait until the end sits it out", async () => {
    const waiting = await client.run(planned([look, pay]));
    expect(waiting.requests).toMatchObject([{ kind: "plan", writes: [{ args: { amount: 5 } }] }]);
    const ending = client.runs.wait(waiting.id, { until: "ended" });
    await approve(waiting);
    expect(await ending).toMatchObject({ status: "succeeded", result: { answer: "Done." } });
  });

  test("a cancelled run can be forked, and an ended one followed up", async () => {
    const { id } = await client.run(planned([look, pay]));
    expect((await client.runs.cancel(id, { wait: 10 })).status).toBe("cancelled");
    expect(await client.runs.fork(id, {}, { wait: 10 })).toMatchObject({ parent_id: id, status: "waiting" });
    model.script("Nothing was paid.");
    const followUp = await client.runs.message(id, "Was it paid?", { wait: 10 });
    expect(followUp).toMatchObject({ parent_id: id, result: { answer: "Nothing was paid." } });
  });

  test("all walks every page of a filtered list", async () => {
    const metadata = { batch: "a&b=c" };
    const runs = await Promise.all([1, 2, 3].map(() => client.run({ ...planned([look]), metadata })));
    const filter = { metadata, status: ["succeeded", "failed"], since: new Date(0), limit: 2 };
    const listed = () => Array.fromAsync(client.runs.all(filter), (run) => run.id).then((ids) => ids.sort());
    await expect.poll(listed).toEqual(runs.map((run) => run.id).sort());
  });

  test("a create whose reply is lost is retried, and starts one run", async () => {
    const ids = [];
    const flaky = await through(async (send, response) => {
      const upstream = await send();
      ids.push((await upstream.clone().json()).id);
      return ids.length === 1 ? response.destroy() : pass(upstream, response);
    });
    const { id } = await flaky.runs.create(planned([look]), { wait: 10 });
    expect(ids).toEqual([id, id]);
    expect(tools.order()).toEqual(["look"]);
  });

  test("long numbers keep their digits, there and back", async () => {
    const input = parseJson('{"id":12345678901234567890}');
    const run = await client.run({ ...planned([look], "${input.id}"), input });
    expect(JSON.stringify(run.result.answer)).toBe("12345678901234567890");
    const events = await Array.fromAsync(client.runs.events(run.id));
    expect(JSON.stringify(events[0].data.input)).toBe('{"id":12345678901234567890}');
  });
});

describe("events", () => {
  test("connections that drop in the middle of a frame lose and repeat nothing", async () => {
    const run = await client.run(planned([look, pay]));
    let connections = 0;
    const flaky = await through(async (send, response) => {
      const upstream = await send();
      if (++connections === 2) return response.writeHead(502).end("Bad gateway");
      if (connections === 3) await approve(run);
      let text = "";
      for await (const chunk of upstream.body.pipeThrough(new TextDecoderStream())) {
        text += chunk;
        if (text.split("\nid: ").length > 3) break;
      }
      const cut = text.split("\nid: ").slice(0, 4).join("\nid: ");
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(cut.split("\nid: ").length > 3 ? cut.slice(0, -20) : cut, () => response.socket.end());
    });
    expect(await Array.fromAsync(flaky.runs.events(run.id))).toEqual(await api.events(run));
    expect(connections).toBeGreaterThan(5);
  });

  test("a connection that goes silent is replaced", async () => {
    const run = await client.run(planned([look]));
    let connections = 0;
    const stalled = await through(async (send, response) => {
      if (++connections > 1) return pass(await send(), response);
      response.writeHead(200, { "content-type": "text/event-stream" }).write(": hello\n\n");
    });
    expect(await Array.fromAsync(stalled.runs.events(run.id, { silenceMs: 300 }))).toEqual(await api.events(run));
  });

  test("after the last event there is nothing, and an abort ends a stream that waits", async () => {
    const ended = await client.run(planned([look]));
    expect(await Array.fromAsync(client.runs.events(ended.id, { after: ended.last_seq }))).toEqual([]);
    const waiting = await client.run(planned([pay]));
    const stop = new AbortController();
    const options = { after: waiting.last_seq, signal: stop.signal, onConnection: () => stop.abort("enough") };
    await expect(Array.fromAsync(client.runs.events(waiting.id, options))).rejects.toBe("enough");
  });

  test("the answer's text arrives beside the events", async () => {
    const connected = Promise.withResolvers();
    model.script(() => connected.promise.then(() => "Hello there."));
    const { id } = await client.runs.create({ agent, task: "Greet", mode: "never" });
    let answer = "";
    const onAnswerText = (text) => (answer += text);
    await Array.fromAsync(client.runs.events(id, { onAnswerText, onConnection: connected.resolve }));
    expect(answer).toBe("Hello there.");
  });
});

describe("client tools", () => {
  const local = { id: "local", tool: "local", args: { n: 20 } };

  test("a function runs once, even when the reply to its result is lost", async () => {
    let [answers, runs] = [0, 0];
    const flaky = await through(async (send, response, path) => {
      const upstream = await send();
      return path.endsWith("/decisions") && ++answers === 1 ? response.destroy() : pass(upstream, response);
    });
    const run = await flaky.run(planned([local], "${local.n}"), { tools: { local: ({ n }) => ({ n: n + ++runs }) } });
    expect([run.result.answer, runs, answers]).toEqual([21, 1, 2]);
  });

  test("what a function throws fails the call, and a missing function leaves the run waiting", async () => {
    const body = planned([{ ...local, on_error: "continue" }]);
    const run = await client.run(body, { tools: { local: () => Promise.reject(new Error("No disk")) } });
    expect(await api.logged(run, "tool.finished")).toMatchObject([{ status: "failed", error: { message: "No disk" } }]);
    expect((await client.run(body, { tools: { other: () => 1 } })).requests).toMatchObject([{ tool: "local" }]);
  });
});

describe("agents and errors", () => {
  test("an agent is checked, saved, read back and deleted", async () => {
    await client.agents.check("kept", {});
    await expect(client.agents.get("kept")).rejects.toBeInstanceOf(WaymarkError);
    await client.agents.save("kept", { ...(await client.agents.save("kept", {})), instructions: "Be brief." });
    expect((await client.agents.versions("kept")).map((each) => each.version)).toEqual([2, 1]);
    expect((await client.agents.get("kept", { version: 1 })).instructions).toBe("");
    await client.agents.delete("kept");
    expect((await client.agents.list()).map((each) => each.name)).toEqual([agent]);
  });

  test("a problem becomes an error with its code, field and faults", async () => {
    const invalid = { code: "invalid_request", status: 422, field: "approval", errors: [{ field: "approval" }] };
    await expect(client.agents.check("bad", { approval: "often" })).rejects.toMatchObject(invalid);
    await expect(connect({ key: "wrong" }).runs.events("run_1").next()).rejects.toMatchObject({ code: "unauthorized" });
  });

  test("a page from something else, and no reply at all, are told apart", async () => {
    const other = await through((_send, response) => response.end("<html>"));
    await expect(other.agents.list()).rejects.toMatchObject({ code: "unexpected_response" });
    let tries = 0;
    const dead = await through((_send, response) => response.destroy(void tries++));
    await expect(dead.runs.message("run_1", "Hi")).rejects.toMatchObject({ code: "connection_failed" });
    expect(tries).toBe(1);
    await expect(dead.agents.list()).rejects.toMatchObject({ code: "connection_failed" });
    expect(tries).toBe(6);
  });
});
