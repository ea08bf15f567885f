import { classify } from "../src/agent/routing/classifier.ts";
import { readLabelledTasks } from "./data.ts";
import { shuffled } from "./random.ts";

const TASK_CHARS = 4096;
const TOOLS = 100;
const WARM_UP = 500;
const CALLS = 5000;
const TARGET_MS = 1;

const examples = readLabelledTasks("tasks");
const described = [...new Set(examples.flatMap((example) => example.tools))].filter((tool) => tool.description);
const requests = Array.from({ length: 50 }, (_, seed) => ({
  task: shuffled(examples, seed)
    .filter(({ task }) => !task.includes("\n"))
    .map(({ task }) => task)
    .join(". ")
    .slice(0, TASK_CHARS),
  input: undefined,
  tools: shuffled(described, seed)
    .slice(0, TOOLS)
    .map((tool) => ({
      ...tool,
      description: `${tool.description}. Returns a JSON object with the result and its id.`,
    })),
  threshold: 0.5,
}));

const times = Array.from({ length: (WARM_UP + CALLS) / requests.length }, () => requests)
  .flat()
  .map((request) => {
    const start = performance.now();
    classify(request);
    return performance.now() - start;
  });
const warm = times.slice(WARM_UP).sort((a, b) => a - b);
const percentile = (share: number): number => warm[Math.floor(warm.length * share)] ?? Number.NaN;
console.log(`${CALLS} calls with a task of ${TASK_CHARS} characters and ${TOOLS} tools, after ${WARM_UP} to warm up`);
console.log(`median ${percentile(0.5).toFixed(2)} ms, 99th percentile ${percentile(0.99).toFixed(2)} ms`);
console.log(`first call ${times[0]?.toFixed(2)} ms`);
console.log(`The target of ${TARGET_MS} ms is ${percentile(0.99) < TARGET_MS ? "met" : "missed"}.`);
