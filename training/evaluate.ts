import { classify } from "../src/agent/routing/classifier.ts";
import { sigmoid } from "../src/agent/routing/model.ts";
import { readTrainingTasks } from "./arguments.ts";
import { readLabelledTasks } from "./data.ts";
import { blendLearner, crossValidate, fitCalibration, randomFolds, type Scored, sourceFolds } from "./fit.ts";
import { LEARNERS } from "./learners.ts";
import { balancedAccuracy, calibration, meanOverSources } from "./metrics.ts";

const { published, own } = readTrainingTasks("routing:evaluate");
const training = [...published, ...own];
const operations = readLabelledTasks("operations-test");

function printRow(...cells: (string | number)[]): void {
  console.log(`| ${cells.map((cell) => (typeof cell === "number" ? cell.toFixed(3) : cell)).join(" | ")} |`);
}

function printCalibration(title: string, outcomes: { confidence: number; right: boolean }[]): void {
  const { bands, error } = calibration(outcomes);
  console.log(`\n${title}: expected calibration error ${error.toFixed(3)}`);
  printRow("Confidence from", "Tasks", "Mean confidence", "Right");
  for (const band of bands) printRow(band.from.toFixed(1), String(band.tasks), band.confidence, band.right);
}

let unseenByBlend: Scored[] = [];
printRow("Balanced accuracy", "Random folds", "Unseen sources, pooled", "Unseen sources, mean", "Operations");
for (const [name, learner] of Object.entries(LEARNERS)) {
  const random = crossValidate(training, randomFolds(published), learner);
  const unseen = crossValidate(training, sourceFolds(published), learner);
  const tested = crossValidate(training, [operations], learner);
  printRow(name, balancedAccuracy(random), balancedAccuracy(unseen), meanOverSources(unseen), balancedAccuracy(tested));
  if (learner === blendLearner) unseenByBlend = unseen;
}

console.log("\nThe blend on each source, when it is left out");
const bySource = Map.groupBy(unseenByBlend, ({ example }) => example.source);
for (const [source, scored] of bySource) {
  const plans = scored.filter(({ example }) => example.plan).length;
  printRow(source, `${scored.length - plans} react, ${plans} plan`, balancedAccuracy(scored));
}

printCalibration(
  "Unseen sources, each calibrated on the others",
  [...bySource].flatMap(([source, scored]) => {
    const { slope, offset } = fitCalibration(unseenByBlend.filter(({ example }) => example.source !== source));
    return scored.map(({ example, score }) => {
      const probability = sigmoid(slope * score + offset);
      return { confidence: Math.max(probability, 1 - probability), right: probability >= 0.5 === example.plan };
    });
  }),
);

const shipped = operations.map((example) => {
  const { decision, confidence, estimated_calls } = classify({ ...example, threshold: 0.5 });
  const callsOff = Math.abs(estimated_calls - example.calls);
  return {
    example,
    score: decision === "plan" ? 1 : -1,
    confidence,
    right: (decision === "plan") === example.plan,
    callsOff,
  };
});
printCalibration("The shipped classifier on the operations tasks", shipped);
for (const [label, group] of Map.groupBy(shipped, ({ example }) => (example.plan ? "plan" : "react"))) {
  const off = group.map(({ callsOff }) => callsOff).sort((a, b) => a - b)[group.length >> 1];
  console.log(
    `${label}: ${group.filter(({ right }) => right).length} of ${group.length} right, calls off by a median of ${off}`,
  );
}
console.log(`Balanced accuracy ${balancedAccuracy(shipped).toFixed(3)}`);
