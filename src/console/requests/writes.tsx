import type { VNode } from "preact";
import type { Run, ShownWrite } from "../../client/index.ts";
import { pretty, revealed } from "../ui/format.ts";

/** The calls of an `each` step share one title. */
function continues(writes: ShownWrite[], at: number): boolean {
  return !!writes[at]?.step && writes[at]?.step === writes[at - 1]?.step;
}

/** Every argument in full. Strings are quoted, so "100" and 100 differ. */
export function Writes({ writes, run }: { writes: ShownWrite[]; run: Run }): VNode {
  return (
    <ol class="writes">
      {writes.map(({ step, tool, args, unresolved, waiting_for, conditional }, at) => (
        <li key={at} class={continues(writes, at) ? "same-step" : undefined}>
          <div class="row wrap">
            <span class="mono strong">{tool}</span>
            {!continues(writes, at) && (
              <span class="muted">{run.plan?.steps.find(({ id }) => id === step)?.title}</span>
            )}
            {conditional && <span class="tag">Only if its condition holds</span>}
            {unresolved && <span class="pill warn">Not known yet: {waiting_for?.join(", ") ?? "some values"}</span>}
          </div>
          <dl class="facts mono">
            {Object.entries(args).map(([name, value]) => (
              <div key={name}>
                <dt>{revealed(name)}</dt>
                <dd class={typeof value === "string" ? "quoted" : ""}>
                  {revealed(typeof value === "string" ? value : pretty(value))}
                </dd>
              </div>
            ))}
          </dl>
        </li>
      ))}
    </ol>
  );
}
