import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Run, RunSummary } from "../../client/index.ts";
import { link } from "../shell/location.ts";
import { useApi } from "../shell/session.ts";
import { Empty, Loaded } from "../ui/feedback.tsx";
import { useResource } from "../ui/hooks.ts";
import { Page } from "../ui/layout.tsx";
import { RequestCard } from "./request-card.tsx";
import type { Waiting } from "./use-waiting.ts";

/** Oldest first, so that a new request never lands under a finger that was about to approve another. */
export function InboxPage({ waiting }: { waiting: Waiting }): VNode {
  const [decided, setDecided] = useState<Run>();
  const onDecided = (run: Run): void => {
    setDecided(run);
    waiting.reload();
  };
  return (
    <Page title="Inbox" narrow>
      <Loaded from={waiting}>
        {({ data, next_cursor }) => (
          <>
            {data.length === 0 && (
              <Empty icon="inbox" title="Nothing is waiting for you">
                Approvals, questions and writes with an unknown outcome show up here.
              </Empty>
            )}
            {next_cursor && (
              <p class="notice warn">
                These are the newest {data.length}.{" "}
                <a href={link("runs", { status: "waiting" })}>See every waiting run</a>
              </p>
            )}
            {data.toReversed().map((summary) => (
              <Requests key={summary.id} summary={summary} onDecided={onDecided} />
            ))}
          </>
        )}
      </Loaded>
      {decided && (
        <p class="toast" role="status" key={`${decided.id} ${decided.last_seq}`}>
          Decision recorded. <a href={link(`runs/${decided.id}`)}>Open the run</a>
        </p>
      )}
    </Page>
  );
}

/** A list holds only the ids of requests, so each run is read whole. */
function Requests({ summary: { id, requests }, onDecided }: { summary: RunSummary; onDecided(run: Run): void }): VNode {
  const api = useApi();
  const whole = useResource(
    (signal) => api.runs.get(id, { signal }),
    requests.map((request) => request.id),
  );
  const decided = (run: Run): void => {
    whole.reload();
    onDecided(run);
  };
  return (
    <Loaded from={whole}>
      {(run) =>
        run.requests.map((request) => (
          <RequestCard key={request.id} run={run} request={request} onDecided={decided} named />
        ))
      }
    </Loaded>
  );
}
