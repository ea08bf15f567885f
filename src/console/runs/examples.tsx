import type { VNode } from "preact";
import type { NewRun, StoredAgent } from "../../client/index.ts";
import { go } from "../shell/location.ts";
import { useApi } from "../shell/session.ts";
import { Failure } from "../ui/feedback.tsx";
import { useAction } from "../ui/hooks.ts";
import { Icon } from "../ui/icon.tsx";

const EXAMPLES: (NewRun & { shows: string })[] = [
  {
    agent: "triage",
    task: "Triage a suspicious login",
    input: { kind: "login", user: "alice@example.com", ticket: "SEC-101" },
    shows: "Reads in parallel, asks before writing.",
  },
  {
    agent: "offboarding",
    task: "Offboard Carol",
    input: { user: "carol@example.com" },
    shows: "One approval covers 13 systems.",
  },
  { agent: "refund", task: "Settle ticket SUP-302", shows: "A large refund waits. Needs a model." },
];

/** Only for an agent whose tools are all on loopback, so that a real agent of the same name is never given one. */
export function exampleFor({ name, tools }: StoredAgent): (NewRun & { shows: string }) | undefined {
  const practice = tools.length > 0 && tools.every((tool) => tool.http?.url.startsWith("http://127.0.0.1:"));
  return practice ? EXAMPLES.find((example) => example.agent === name) : undefined;
}

export function Examples({ agents }: { agents: StoredAgent[] }): VNode | null {
  const api = useApi();
  const action = useAction();
  const offered = EXAMPLES.filter((example) => agents.some((agent) => exampleFor(agent) === example));
  if (offered.length === 0) return null;
  const start = (body: NewRun) => () => action.run(async () => go(`runs/${(await api.runs.create(body)).id}`));
  return (
    <>
      <div class="tiles">
        {offered.map(({ shows, ...body }) => (
          <button type="button" class="example" key={body.agent} disabled={action.busy} onClick={start(body)}>
            <span class="emblem">
              <Icon name="play" />
            </span>
            <span>
              <strong>Example: {body.task}</strong>
              <span class="muted">{shows}</span>
            </span>
          </button>
        ))}
      </div>
      <Failure error={action.error} />
    </>
  );
}
