import type { Page, RunSummary } from "../../client/index.ts";
import { useApi } from "../shell/session.ts";
import { type Resource, useResource } from "../ui/hooks.ts";

export type Waiting = Resource<Page<RunSummary>>;

/** The newest runs that wait, kept fresh for the inbox and its count. */
export function useWaiting(): Waiting {
  const api = useApi();
  return useResource((signal) => api.runs.list({ status: "waiting", limit: 100 }, { signal }), [], { everyMs: 3_000 });
}
