import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Json } from "../../client/index.ts";
import { useApi } from "../shell/session.ts";
import { Code } from "../ui/code.tsx";
import { Failure } from "../ui/feedback.tsx";
import { Disclosure } from "../ui/fields.tsx";
import { duration } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { Facts } from "../ui/layout.tsx";
import { StatusIcon } from "../ui/status.tsx";
import type { Call } from "./activity.ts";

export function CallList({ runId, calls }: { runId: string; calls: Call[] }): VNode {
  return (
    <div class="list">
      {calls.map((call) => (
        <Disclosure key={call.id} summary={<CallLine call={call} />}>
          <CallDetail runId={runId} call={call} />
        </Disclosure>
      ))}
    </div>
  );
}

function CallLine({ call: { tool, args, attempts, outcome } }: { call: Call }): VNode {
  const last = attempts.at(-1);
  return (
    <>
      <StatusIcon status={outcome?.status ?? "running"} />
      <span class="mono strong">{tool}</span>
      <span class="grow clip mono muted">{JSON.stringify(args)?.slice(0, 300)}</span>
      {last?.kind === "write" && <span class="pill warn">Write</span>}
      <span class="cell">{!last ? "Not sent" : last.endMs !== undefined && duration(last.endMs - last.startMs)}</span>
    </>
  );
}

function CallDetail({ runId, call: { id, step, args, attempts, outcome } }: { runId: string; call: Call }): VNode {
  const api = useApi();
  const [whole, setWhole] = useState<Json>();
  const action = useAction();
  const output = whole ?? outcome?.output;
  return (
    <>
      <Facts
        of={{
          Call: <code>{id}</code>,
          Step: step,
          Attempts: attempts.length > 1 && attempts.length,
          Arguments: args && <Code value={args} />,
          Error: outcome?.error && `${outcome.error.message} (${outcome.error.code})`,
          Output: output !== undefined && <Code value={output} />,
        }}
      />
      {outcome?.truncated && whole === undefined && (
        <button
          type="button"
          disabled={action.busy}
          onClick={() => action.run(() => api.runs.output(runId, id).then(setWhole))}
        >
          Load the whole output
        </button>
      )}
      <Failure error={action.error} />
    </>
  );
}
