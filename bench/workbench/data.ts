// Reads WorkBench (Olly Styles et al., arXiv:2405.00823; MIT, Copyright (c) 2024 Mindsdb). Its data is not in this project.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { messageOf, SetupError } from "../../src/local/setup-error.ts";

export type Entry = Record<string, string>;
export type GoldCall = [tool: string, args: Entry];

const FILES = {
  events: "calendar_events",
  emails: "emails",
  customers: "customer_relationship_manager_data",
  tasks: "project_tasks",
  visits: "analytics_data",
  staff: "email_addresses",
};
export type Tables = Record<keyof typeof FILES | "plots", readonly Entry[]>;

export interface Question {
  id: string;
  task: string;
  /** The calls with side effects. None where the right outcome is to change nothing. */
  gold: GoldCall[];
}

const SUFFIX = "_queries_and_answers.csv";

function readCsv(file: string, columns: true | string[] = true): Entry[] {
  const options = { columns, bom: true, skip_empty_lines: true };
  // The files write a line break inside a text as a backslash and an n.
  const entries: Entry[] = parse(readFileSync(file, "utf8"), options) as unknown as Entry[];
  return entries.map((entry) => {
    const cells = Object.entries(entry).map(([key, text]) => [
      key,
      key === "answer" ? text : text.replaceAll("\\n", "\n"),
    ]);
    return Object.fromEntries(cells);
  });
}

const unquote = (text: string): string => text.replace(/\\(.)/gs, (_, letter) => (letter === "n" ? "\n" : letter));

/** From a Python list of texts such as `email.delete_email.func(email_id="1")`. */
export function parseGold(answer: string): GoldCall[] {
  if (!/^\[.*\]$/s.test(answer.trim())) throw new Error(`this is no list of calls: ${answer}`);
  return [...answer.matchAll(/'((?:[^'\\]|\\.)*)'/gs)].map(([, quoted = ""]) => {
    const [, tool, inner] = /^\w+\.(\w+)\.func\((.*)\)$/s.exec(unquote(quoted)) ?? [];
    if (!tool || inner === undefined) throw new Error(`this is no call: ${quoted}`);
    const args = [...inner.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/gs)].map(([, key, text = ""]) => [key, unquote(text)]);
    return [tool, Object.fromEntries(args)];
  });
}

export function loadWorkBench(folder: string): { tables: Tables; questions: Question[] } {
  try {
    const tables = Object.entries(FILES).map(([name, file]) => {
      return [name, readCsv(join(folder, "db", `${file}.csv`), name === "staff" ? ["email"] : true)];
    });
    const files = readdirSync(join(folder, "tasks")).filter((file) => file.endsWith(SUFFIX));
    const questions = files.toSorted().flatMap((file) =>
      readCsv(join(folder, "tasks", file)).map(({ query = "", answer = "" }, row) => {
        return { id: `${file.replace(SUFFIX, "")}-${row}`, task: query, gold: parseGold(answer) };
      }),
    );
    if (questions.length === 0) throw new Error("it holds no tasks");
    return { tables: { ...Object.fromEntries(tables), plots: [] }, questions };
  } catch (error) {
    const fix = "It needs WorkBench's tables in db/ and its tasks in tasks/: see docs/performance.md.";
    throw new SetupError(`${folder} cannot be read (${messageOf(error)}). ${fix}`);
  }
}
