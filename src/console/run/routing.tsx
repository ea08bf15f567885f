import type { VNode } from "preact";
import type { Routing } from "../../client/index.ts";
import { percent } from "../ui/format.ts";
import { Meter } from "../ui/layout.tsx";

const DECIDERS: Record<Routing["by"], string> = {
  request: "the request",
  rule: "a rule",
  agent: "the agent's mode",
  approval: "the approval policy",
  classifier: "the classifier",
  reuse: "a plan that worked before",
  model: "the model",
  health: "the health check",
};

export function RoutingDecision({ routing }: { routing: Routing }): VNode {
  const { decision, by, confidence, reasons, strategy, runbook, estimated_calls } = routing;
  return (
    <>
      <div class="row wrap">
        <span class={`pill ${decision === "plan" ? "busy" : "good"}`}>{decision === "plan" ? "Plan" : "React"}</span>
        {decision === "plan" && <span class="tag">{runbook ? `runbook ${runbook}` : strategy}</span>}
        <span class="muted">by {DECIDERS[by]}</span>
      </div>
      {by === "classifier" && <Meter label="Confidence" share={confidence} text={percent(confidence)} />}
      <ul class="reasons">
        {reasons.map((reason) => (
          <li key={reason}>{reason}</li>
        ))}
        {by === "classifier" && estimated_calls !== undefined && <li>Estimated tool calls: {estimated_calls}</li>}
      </ul>
    </>
  );
}
