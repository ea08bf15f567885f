import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunFilter, RunStatus, RunSummary, Waymark } from "../../client/index.ts";
import { link, setQuery } from "../shell/location.ts";
import { useApi } from "../shell/session.ts";
import { Empty, Loaded } from "../ui/feedback.tsx";
import { type Choices, Search, Segments, Select } from "../ui/fields.tsx";
import { duration, words } from "../ui/format.ts";
import { useResource } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";
import { Page, Time } from "../ui/layout.tsx";
import { lookOf, StatusIcon } from "../ui/status.tsx";
import { Examples } from "./examples.tsx";

const STATUSES: RunStatus[] = ["running", "waiting", "succeeded", "failed", "cancelled"];
const STATUS_CHOICES: Choices = [["", "All"], ...STATUSES.map((status): [string, string] => [status, words(status)])];

export function agentChoices(agents: { name: string }[] = []): Choices {
  return agents.map(({ name }) => [name, name]);
}

export function RunsPage({ query }: { query: URLSearchParams }): VNode {
  const api = useApi();
  const [search, setSearch] = useState("");
  const [agent, status, trigger, thread_id] = ["agent", "status", "trigger", "thread"].map(
    (name) => query.get(name) ?? undefined,
  );
  const filter = { agent, status: status as RunStatus | undefined, trigger, thread_id };
  const agents = useResource((signal) => api.agents.list({ signal }), []);
  const newRun = (
    <a class="button primary" href={link("playground", { agent })}>
      <Icon name="plus" />
      New run
    </a>
  );
  return (
    <Page title="Runs" actions={newRun}>
      <Examples agents={agents.data ?? []} />
      <div class="row wrap">
        <Segments
          label="Status"
          value={status ?? ""}
          choices={STATUS_CHOICES}
          onChange={(status) => setQuery({ status })}
        />
        <Select
          label="Agent"
          value={agent ?? ""}
          choices={[["", "All agents"], ...agentChoices(agents.data)]}
          onChange={(agent) => setQuery({ agent })}
        />
        {(trigger || thread_id) && (
          <button type="button" onClick={() => setQuery({ trigger: "", thread: "" })}>
            {trigger ? `Trigger: ${trigger}` : "One thread"} <Icon name="cross" />
          </button>
        )}
        <Search label="Search this list" value={search} onChange={setSearch} />
      </div>
      <RunList key={query.toString()} filter={filter} search={search.trim().toLowerCase()} />
    </Page>
  );
}

async function listPages(
  api: Waymark,
  filter: RunFilter,
  pages: number,
  signal: AbortSignal,
): Promise<{ runs: RunSummary[]; more: boolean }> {
  const runs: RunSummary[] = [];
  let cursor: string | undefined;
  for (let page = 0; page === 0 || (page < pages && cursor); page++) {
    const { data, next_cursor } = await api.runs.list({ ...filter, cursor }, { signal });
    runs.push(...data);
    cursor = next_cursor ?? undefined;
  }
  return { runs, more: cursor !== undefined };
}

function RunList({ filter, search }: { filter: RunFilter; search: string }): VNode {
  const api = useApi();
  const [pages, setPages] = useState(1);
  const list = useResource((signal) => listPages(api, filter, pages, signal), [], { everyMs: 2_000 * pages });
  const filtered = search !== "" || Object.values(filter).some(Boolean);
  const showMore = (): void => {
    setPages(pages + 1);
    list.reload();
  };
  return (
    <Loaded from={list}>
      {({ runs, more }) => {
        const shown = runs.filter((run) => `${run.task} ${run.id} ${run.agent}`.toLowerCase().includes(search));
        return (
          <>
            <div class="card list">
              {shown.map((run) => (
                <RunRow key={run.id} run={run} />
              ))}
              {shown.length === 0 && filtered && (
                <Empty icon="search" title="No runs match">
                  Try another status, agent or search.
                </Empty>
              )}
              {shown.length === 0 && !filtered && (
                <Empty icon="runs" title="No runs yet">
                  Start one in the <a href={link("playground")}>playground</a>, or with <code>POST /v1/runs</code>. It
                  will show up here by itself.
                </Empty>
              )}
            </div>
            {more && (
              <button type="button" onClick={showMore}>
                Show older runs
              </button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function RunRow({ run }: { run: RunSummary }): VNode {
  const steps = run.plan?.steps.filter((step) => step.status !== "obsolete") ?? [];
  return (
    <a class="item" data-item href={link(`runs/${run.id}`)}>
      <StatusIcon status={run.status} />
      <span class="grow clip strong">{run.task}</span>
      {run.dry_run && <span class="tag wide-only">Dry run</span>}
      {run.error && <span class="muted wide-only">{words(run.error.code)}</span>}
      {run.requests.length > 0 && <span class="pill warn wide-only">Needs a decision</span>}
      <span class="progress wide-only" title={run.plan ? `${steps.length} steps` : undefined}>
        {run.plan ? (
          steps.map((step) => <i key={step.id} class={lookOf(step.status).tone} />)
        ) : (
          <span class="muted">No plan</span>
        )}
      </span>
      <span class="agent">
        <span class="tag clip">{run.agent}</span>
      </span>
      <span class="cell wide-only">{duration(run.usage.seconds * 1000)}</span>
      <span class="cell">
        <Time at={run.created_at} />
      </span>
    </a>
  );
}
