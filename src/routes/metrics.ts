import * as z from "zod";
import { metricsOf, metricsSchema } from "../agent/metrics/figures.ts";
import { prometheusText } from "../agent/metrics/prometheus.ts";
import { database } from "../db/database.ts";
import { sumMeasures } from "../db/metrics.ts";
import { requireAgentAccess } from "./http/auth.ts";
import { type Endpoint, endpoint } from "./http/endpoint.ts";
import { json, jsonText } from "./http/responses.ts";
import { timeSchema } from "./http/schemas.ts";

const HOUR_MS = 3_600_000;
/** Hours are summed from single runs, so they look back this far unless told otherwise. */
const DEFAULT_HOURS = 48;

const metricsQuery = z.strictObject({
  agent: z.string().optional(),
  version: z.coerce.number().int().min(1).optional(),
  since: timeSchema.optional().describe("Runs created at or after this time."),
  until: timeSchema.optional().describe("Runs created before this time."),
  hours: z.coerce.number().positive().max(1e6).optional().describe("In place of since: look back this many hours."),
  group_by: z
    .string()
    .describe("agent, version, none, or agent,version, which is the default.")
    .transform((text) => (text === "none" ? [] : [...new Set(text.split(",").map((key) => key.trim()))]))
    .pipe(z.array(z.enum(["agent", "version"])))
    .optional(),
  period: z.enum(["hour", "day", "week", "month"]).optional().describe("Also groups by this period, in UTC."),
  format: z.enum(["json", "prometheus"]).optional(),
});

export const metricsEndpoint: Endpoint = endpoint(
  {
    method: "get",
    path: "/v1/metrics",
    summary: "Measure ended runs by agent, version and period. Dry runs are left out.",
    scopes: ["read"],
    query: metricsQuery,
    responses: {
      200: {
        description: "The figures in all and by group. A Prometheus scraper's Accept header gives its format",
        schema: metricsSchema,
        types: ["text/plain"],
      },
    },
  },
  async ({ env, caller, request, query }) => {
    const { agent, version, until, period, group_by: by = ["agent", "version"] } = query;
    if (agent !== undefined) requireAgentAccess(caller, agent);
    const hours = query.hours ?? (period === "hour" ? DEFAULT_HOURS : undefined);
    const since = query.since ?? (hours === undefined ? undefined : (until ?? Date.now()) - hours * HOUR_MS);
    const agents = agent === undefined ? caller.agents : [agent];
    const metrics = metricsOf(await sumMeasures(database(env), { agents, version, since, until, by, period }));
    const accept = request.headers.get("accept") ?? "";
    const scraped = /text\/plain|openmetrics/i.test(accept) && !/application\/json/i.test(accept);
    if (query.format ? query.format === "json" : !scraped) return json(metrics);
    return jsonText(prometheusText(metrics), 200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" });
  },
);
