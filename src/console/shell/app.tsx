import type { ComponentChildren, VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { AgentPage } from "../agents/agent-page.tsx";
import { AgentsPage } from "../agents/agents-page.tsx";
import { MetricsPage } from "../metrics/metrics-page.tsx";
import { PlaygroundPage } from "../playground/playground-page.tsx";
import { ReferencePage } from "../reference/reference-page.tsx";
import { InboxPage } from "../requests/inbox-page.tsx";
import { useWaiting, type Waiting } from "../requests/use-waiting.ts";
import { RunPage } from "../run/run-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { TriggerPage } from "../triggers/trigger-page.tsx";
import { TriggersPage } from "../triggers/triggers-page.tsx";
import { Empty, Failure } from "../ui/feedback.tsx";
import { Icon } from "../ui/icon.tsx";
import { Page } from "../ui/layout.tsx";
import { link, type Place, usePlace } from "./location.ts";
import { SECTIONS } from "./sections.ts";
import { ApiContext, connect, SESSION_CHANGED, signOut, storedKey } from "./session.ts";
import { Shortcuts } from "./shortcuts.tsx";
import { SignIn } from "./sign-in.tsx";
import { switchTheme } from "./theme.ts";

export function App(): VNode {
  const [key, setKey] = useState(storedKey);
  const [refusedKey, setRefusedKey] = useState<string>();
  useLayoutEffect(() => {
    for (const type of [SESSION_CHANGED, "storage"]) addEventListener(type, () => setKey(storedKey()));
  }, []);
  const api = useMemo(() => (key ? connect(key, () => setRefusedKey(key)) : undefined), [key]);
  if (!api || key === refusedKey) return <SignIn refused={!!api} />;
  return (
    <ApiContext.Provider value={api} key={key}>
      <Shell />
    </ApiContext.Provider>
  );
}

function Shell(): VNode {
  const place = usePlace();
  const waiting = useWaiting();
  const open = waiting.data?.data.flatMap((run) => run.requests).length ?? 0;
  return (
    <div class="shell">
      <header class="sidebar">
        <a class="brand" href={link("runs")}>
          <img src="/icon.svg" alt="" width="22" height="22" />
          Waymark
        </a>
        <nav aria-label="Sections">
          {SECTIONS.map(({ path, title, icon }) => (
            <a key={path} href={link(path)} aria-current={path === place.section ? "page" : undefined}>
              <Icon name={icon} />
              <span>{title}</span>
              {path === "inbox" && open > 0 && <span class="count">{open}</span>}
            </a>
          ))}
        </nav>
        <div class="row tools">
          <button type="button" class="ghost" aria-label="Switch theme" title="Switch theme" onClick={switchTheme}>
            <Icon name="theme" />
          </button>
          <Shortcuts />
          <button type="button" class="ghost" aria-label="Sign out" title="Sign out" onClick={signOut}>
            <Icon name="exit" />
          </button>
        </div>
      </header>
      <Guarded key={`${place.section}/${place.id}`}>{pageAt(place, waiting)}</Guarded>
    </div>
  );
}

function Guarded({ children }: { children: ComponentChildren }): VNode {
  const [error, retry] = useErrorBoundary();
  if (!error) return <>{children}</>;
  return (
    <Page title="This page could not be drawn">
      <Failure error={error} retry={retry} />
    </Page>
  );
}

function pageAt({ section, id, query }: Place, waiting: Waiting): VNode {
  switch (section) {
    case "runs":
      return id ? <RunPage id={id} query={query} onChange={waiting.reload} /> : <RunsPage query={query} />;
    case "inbox":
      return <InboxPage waiting={waiting} />;
    case "agents":
      return id || query.has("new") ? <AgentPage name={id} /> : <AgentsPage />;
    case "playground":
      return <PlaygroundPage query={query} />;
    case "metrics":
      return <MetricsPage query={query} />;
    case "triggers":
      return id ? <TriggerPage name={id} /> : <TriggersPage />;
    case "reference":
      return <ReferencePage />;
    default:
      return (
        <Page title="Not found">
          <Empty icon="search" title="There is no such page">
            <a href={link("runs")}>Go to the runs</a>
          </Empty>
        </Page>
      );
  }
}
