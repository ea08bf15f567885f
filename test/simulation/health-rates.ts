import { healthRates } from "./health.ts";

const RUNS_EACH = 500;
const { loops, healthy } = await healthRates(RUNS_EACH);
for (const [title, rates] of Object.entries({
  "Loops caught within three repeats": loops,
  "Healthy runs interrupted": healthy,
})) {
  const all = Object.values(rates);
  const percent = (rate) => `${(rate * 100).toFixed(1)}%`;
  console.log(`${title}: ${percent(all.reduce((sum, rate) => sum + rate) / all.length)} of ${all.length * RUNS_EACH}`);
  for (const [name, rate] of Object.entries(rates)) console.log(`  ${name}: ${percent(rate)}`);
}
