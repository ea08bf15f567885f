import type { Source } from "./definition.ts";
import type { Sender } from "./sender.ts";
import { alertmanager } from "./senders/alertmanager.ts";
import { generic } from "./senders/generic.ts";
import { github } from "./senders/github.ts";
import { grafana } from "./senders/grafana.ts";
import { jira } from "./senders/jira.ts";
import { pagerduty } from "./senders/pagerduty.ts";
import { sentry } from "./senders/sentry.ts";
import { slack } from "./senders/slack.ts";

export const SENDERS: Record<Source, Sender> = {
  generic,
  alertmanager,
  grafana,
  pagerduty,
  sentry,
  github,
  jira,
  slack,
};
