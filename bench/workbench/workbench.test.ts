import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { startModelServer } from "../../test/support/model-server.ts";
import { loadWorkBench, parseGold } from "./data.ts";
import { Office } from "./office.ts";
import { callTool } from "./tools.ts";

const folder = mkdtempSync(join(tmpdir(), "workbench-"));
after(() => rmSync(folder, { recursive: true }));
const deleting = (id) => `"['calendar.delete_event.func(event_id=""${id}"")']"`;
const files = {
  "db/calendar_events":
    "event_id,event_name,event_start\n00000001,Review,2023-12-02 09:00:00\n00000002,Lunch,2023-12-01 12:00:00",
  "db/emails": "email_id",
  "db/customer_relationship_manager_data": "customer_id",
  "db/project_tasks": "task_id",
  "db/analytics_data": "date_of_visit,session_duration_seconds\n2023-11-01,10\n2023-11-02,30\n2023-11-03,90",
  "db/email_addresses": "ada.north@example.com",
  "tasks/calendar_queries_and_answers": `query,answer\nCancel the review,${deleting("00000001")}\nCancel lunch,${deleting("00000002")}\nCancel the party,[]`,
};
for (const part of ["db", "tasks"]) mkdirSync(join(folder, part));
for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, `${name}.csv`), text);

const run = (...args) =>
  new Promise((resolve) => {
    const command = [join(import.meta.dirname, "run.ts"), ...args];
    const env = { PATH: process.env.PATH };
    execFile(process.execPath, command, { env }, (error, out, err) => resolve({ code: error?.code ?? 0, out, err }));
  });

test("gold calls keep their quotes and line breaks", () => {
  const answer = String.raw`['email.send_email.func(subject="A, b", body="It\'s\\nlate")']`;
  assert.deepEqual(parseGold(answer), [["send_email", { subject: "A, b", body: "It's\nlate" }]]);
});

test("the order of additions does not count, and an extra one does", () => {
  const stateAfter = (...subjects) => {
    const office = new Office(loadWorkBench(folder).tables);
    for (const subject of subjects) callTool(office, "send_email", { recipient: "a@example.com", subject, body: "" });
    return office.outcome();
  };
  assert.equal(stateAfter("one", "two"), stateAfter("Two", "one"));
  assert.notEqual(stateAfter("one"), stateAfter("one", "one"));
});

test("reads filter by words and by whole days", () => {
  const read = (tool, args) => callTool(new Office(loadWorkBench(folder).tables), tool, args);
  const names = (args) => read("search_events", args).items.map((event) => event.event_name);
  assert.deepEqual(names({}), ["Lunch", "Review"]);
  assert.deepEqual(names({ time_max: "2023-12-01" }), ["Lunch"]);
  assert.deepEqual(names({ query: "review" }), ["Review"]);
  assert.equal(read("average_session_duration", { time_min: "2023-11-01", time_max: "2023-11-02" }).overall, 20);
  assert.equal(read("find_email_address", { name: "Ada North" }).items.length, 1);
});

test("a model is scored on the state that it leaves, in each mode", async (t) => {
  const model = await startModelServer();
  t.after(() => model.close());
  // Right about the review and the party, and wrong about lunch.
  model.respond(({ functions, messages }) => {
    const call = { name: "delete_event", args: { event_id: "00000001" } };
    const idle = messages[1].content.startsWith("Cancel the party");
    if (functions.includes("delete_event")) return idle || messages.length > 2 ? "Done." : { calls: [call] };
    const step = idle ? { tool: "search_events", args: {} } : { tool: call.name, args: call.args };
    return { calls: [{ name: "submit_plan", args: { steps: [{ id: "a", ...step }], answer: "Done." } }] };
  });
  const { code, out, err } = await run(
    folder,
    "--mode",
    "gold,nothing,never,dag",
    "--model",
    "m",
    "--base-url",
    model.url,
  );
  assert.equal(code, 0, err);
  model.verify();
  assert.match(out, /`gold` \| 3 of 3 .*\n.*`nothing` \| 1 of 3 /);
  for (const mode of ["never", "dag"])
    assert.ok(out.includes(`\`${mode}\` | 2 of 3 | 66.7% | 20.8% to 93.9% | 1 | 0 |`), out);
});

test("bad input is refused with its cause", async () => {
  for (const [args, said] of [
    [[join(folder, "missing")], /cannot be read/],
    [[folder, "--mode", "dag"], /needs a model/],
    [[folder, "--sample", "some"], /--sample takes a whole number/],
  ]) {
    const { code, err } = await run(...args);
    assert.equal(code, 1);
    assert.match(err, said);
  }
});
