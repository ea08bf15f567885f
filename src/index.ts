import type { Env } from "./env.ts";
import { app } from "./routes/app.ts";

export { Comparison } from "./durable/comparison/comparison.ts";
export { Quota } from "./durable/quota.ts";
export { Run } from "./durable/run/run.ts";
export { Trigger } from "./durable/trigger/trigger.ts";

export default { fetch: app.fetch } satisfies ExportedHandler<Env>;
