import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { readTrainingTasks } from "./arguments.ts";
import { fitModel } from "./fit.ts";

const { published, own } = readTrainingTasks("routing:train");
const text = `${JSON.stringify(fitModel([...published, ...own]))}\n`;
writeFileSync(new URL("../src/agent/routing/weights.json", import.meta.url), text);
console.log(`Trained on ${published.length} public and ${own.length} model-labelled tasks.`);
console.log(`The weights take ${text.length} bytes, or ${gzipSync(text).length} gzipped.`);
