import type { ComponentChildren, VNode } from "preact";
import { WaymarkError } from "../../client/index.ts";
import type { Resource } from "./hooks.ts";
import { Icon, type IconName } from "./icon.tsx";

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      <p class="muted">{children}</p>
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }): VNode | null {
  if (error === undefined) return null;
  const message = error instanceof Error ? error.message : String(error);
  const fix = error instanceof WaymarkError && error.fix && !message.includes(error.fix) ? error.fix : "";
  return (
    <div class="notice bad" role="alert">
      <Icon name="alert" />
      <p class="grow">
        {message} {fix}
      </p>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** The data once there is some, under the failure of the last try if it failed. */
export function Loaded<T>({ from, children }: { from: Resource<T>; children: (data: T) => ComponentChildren }): VNode {
  const loading = from.data === undefined && from.error === undefined;
  return (
    <>
      <Failure error={from.error} retry={from.reload} />
      {loading && <div class="skeleton" role="status" aria-label="Loading" />}
      {from.data !== undefined && children(from.data)}
    </>
  );
}
