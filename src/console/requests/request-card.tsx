import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Run, RunRequest } from "../../client/index.ts";
import { link } from "../shell/location.ts";
import { useApi } from "../shell/session.ts";
import { Failure } from "../ui/feedback.tsx";
import { Form, TextArea } from "../ui/fields.tsx";
import { plural } from "../ui/format.ts";
import { useAction } from "../ui/hooks.ts";
import { Time } from "../ui/layout.tsx";
import { StatusIcon } from "../ui/status.tsx";
import { readJson } from "../ui/typed-json.ts";
import { Approval, type Deciding } from "./approval.tsx";
import { Writes } from "./writes.tsx";

function titleOf(request: RunRequest): string {
  switch (request.kind) {
    case "plan":
    case "write":
      return request.writes.length > 0 ? `Approve ${plural(request.writes.length, "write")}` : "Approve the plan";
    case "question":
      return "Answer a question";
    case "client_tool":
      return "A client tool's result is needed";
    case "unknown_outcome":
      return "Did this write happen?";
  }
}

/** Once a request is decided the next takes its place, and the rest of a double click must not decide that one. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

interface Props {
  run: Run;
  request: RunRequest;
  onDecided(run: Run): void;
  /** Says which run is asking. */
  named?: boolean;
}

export function RequestCard({ run, request, onDecided, named }: Props): VNode {
  const api = useApi();
  const action = useAction();
  const shared: Omit<Deciding<"plan">, "request"> = {
    run,
    decide: (decision) =>
      action.run(async () => onDecided(await api.runs.decide(run.id, { request_id: request.id, ...decision() }))),
    fail: (error) => action.run(() => Promise.reject(error)),
  };
  return (
    <section class="card request" aria-label={titleOf(request)} data-item tabIndex={-1}>
      <header>
        <StatusIcon status="waiting" />
        <h2 class="grow">{titleOf(request)}</h2>
        <span class="muted">
          expires <Time at={request.expires_at} />
        </span>
      </header>
      {named && (
        <a class="item" href={link(`runs/${run.id}`)}>
          <span class="grow clip strong">{run.task}</span>
          <span class="tag">{run.agent}</span>
        </a>
      )}
      <fieldset disabled={action.busy} onClickCapture={ignoreSecondClick}>
        {(request.kind === "plan" || request.kind === "write") && <Approval {...shared} request={request} />}
        {request.kind === "question" && <Question {...shared} request={request} />}
        {request.kind === "client_tool" && <ClientTool {...shared} request={request} />}
        {request.kind === "unknown_outcome" && <UnknownOutcome {...shared} request={request} />}
      </fieldset>
      <Failure error={action.error} />
    </section>
  );
}

function Question({ request, decide }: Deciding<"question">): VNode {
  const [text, setText] = useState("");
  const answer = (value: string): void => decide(() => ({ action: "answer", value }));
  return (
    <Form onSubmit={() => answer(text)}>
      <div class="padded stack">
        <p class="prose">{request.question}</p>
        {request.options && (
          <div class="row wrap">
            {request.options.map((option) => (
              <button type="button" class="option" key={option} onClick={() => answer(option)}>
                {option}
              </button>
            ))}
          </div>
        )}
        <TextArea label="Your answer" required value={text} onChange={setText} />
      </div>
      <div class="actions">
        <button type="submit" class="primary">
          Answer
        </button>
      </div>
    </Form>
  );
}

function OneCall({ run, request: { step, tool, args } }: Deciding<"client_tool" | "unknown_outcome">): VNode {
  return <Writes run={run} writes={[{ step: step ?? null, tool, args, unresolved: false }]} />;
}

function ClientTool(props: Deciding<"client_tool">): VNode {
  const [text, setText] = useState("");
  const { decide } = props;
  return (
    <Form onSubmit={() => decide(() => ({ action: "answer", value: readJson(text, "The result") }))}>
      <OneCall {...props} />
      <div class="padded">
        <TextArea code required label="The result as JSON, or why it failed" value={text} onChange={setText} />
      </div>
      <div class="actions">
        <button
          type="button"
          class="danger"
          onClick={() => decide(() => ({ action: "answer", error: text || "It failed." }))}
        >
          It failed
        </button>
        <button type="submit" class="primary">
          Send the result
        </button>
      </div>
    </Form>
  );
}

function UnknownOutcome(props: Deciding<"unknown_outcome">): VNode {
  const { request, decide } = props;
  const [text, setText] = useState("");
  const done = (): void =>
    decide(() => ({ action: "assume_done", value: text.trim() ? readJson(text, "The output") : undefined }));
  return (
    <>
      <OneCall {...props} />
      <div class="padded stack">
        <p class="prose">{request.error.message}</p>
        <p class="muted">
          Look in the other system before you choose. The call's Idempotency-Key was{" "}
          <code>{request.idempotency_key}</code>.
        </p>
        <TextArea code rows={1} label="If it happened, its output as JSON (optional)" value={text} onChange={setText} />
      </div>
      <div class="actions">
        <button type="button" class="danger" onClick={() => decide(() => ({ action: "retry" }))}>
          Send it again
        </button>
        <button type="button" onClick={() => decide(() => ({ action: "assume_failed" }))}>
          It did not happen
        </button>
        <button type="button" onClick={done}>
          It happened
        </button>
      </div>
    </>
  );
}
