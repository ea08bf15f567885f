import type { VNode } from "preact";
import type { Run, ShownWrite } from "../../client/index.ts";
import { pretty, revealed } from "../ui/format.ts";

/** Every argument in full. Strings are quoted, so "100" and 100 differ. */
export function Writes({ writes, run }: { writes: ShownWrite[]; run: Run }): VNode {
  return (
    <ol class="writes">
      {writes.map(({ step, tool, args, unresolved, waiting_for, conditional }, at) => (
        <li key={at}>
          <div class="row wrap">
            <span class="mono strong">{tool}</span>
            <span class="muted">{run.plan?.steps.find(({ id }) => id === step)?.title}</span>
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
