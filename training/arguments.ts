import { resolve } from "node:path";
import { type Example, readLabelledTasks, readPublicTasks } from "./data.ts";

/** Reads the public tasks named on the command line, and the project's own. Exits with the cause when it cannot. */
export function readTrainingTasks(script: string): { published: Example[]; own: Example[] } {
  try {
    const path = process.argv[2];
    if (!path) throw new Error("The path of the public tasks is missing.");
    const published = readPublicTasks(resolve(process.env.INIT_CWD ?? ".", path));
    if (published.length === 0) throw new Error(`${path} holds no tasks.`);
    return { published, own: readLabelledTasks("tasks") };
  } catch (error) {
    console.error(`${error instanceof Error ? error.message : error}\nUsage: npm run ${script} -- TASKS.jsonl`);
    process.exit(2);
  }
}
