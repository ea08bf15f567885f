// Slack messages. Everything that came from an alert, a tool or a model is escaped and goes in plain-text blocks.
import type { Notify } from "../../agent/config/notify.ts";
import type { RunCreated, RunEvent, RunRequest, ShownWrite } from "../../agent/log/events.ts";
import type { RunState } from "../../agent/log/state.ts";
import { titleOf } from "../../agent/plan/schema.ts";
import { asText } from "../../agent/values/json.ts";
import { shorten } from "../../agent/values/text.ts";
import { textAt } from "../alert.ts";

/** Slack takes 3,000 characters a section and 50 blocks a message. */
const SECTION_CHARS = 2_900;
const MOST_SECTIONS = 12;

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function plain(text: string): object {
  return { type: "plain_text", text, emoji: false };
}

/** Never splits an escape or a surrogate pair. */
function pieces(text: string): string[] {
  const done: string[] = [];
  let piece = "";
  for (const char of shorten(text, SECTION_CHARS * (MOST_SECTIONS + 1))) {
    piece += escaped(char);
    if (piece.length < SECTION_CHARS) continue;
    done.push(piece);
    piece = "";
  }
  return [...done, piece].filter((each) => each.trim() !== "");
}

function message(
  headline: string,
  lines: string[],
  footer: string,
  buttons: (whole: boolean) => object[] = () => [],
): object {
  const texts = pieces([headline, ...lines].join("\n"));
  const whole = texts.length <= MOST_SECTIONS;
  const elements = buttons(whole);
  const blocks = [
    ...texts.slice(0, MOST_SECTIONS).map((text) => ({ type: "section", text: plain(text) })),
    ...(elements.length > 0 ? [{ type: "actions", elements }] : []),
    {
      type: "context",
      elements: [plain(whole ? footer : `${footer} · Too long for Slack: read the rest in Waymark.`)],
    },
  ];
  // `text` is what notifications show.
  const text = escaped(shorten([headline, ...lines].join("\n"), 500));
  return { text, blocks, mrkdwn: false, parse: "none", link_names: false, unfurl_links: false, unfurl_media: false };
}

/** The reply to a button press: for all to see when it decided something, and otherwise for the presser alone. */
export function slackNotice(text: string, isPublic: boolean): object {
  return {
    ...message(text, [], "Waymark"),
    response_type: isPublic ? "in_channel" : "ephemeral",
    replace_original: false,
  };
}

/** A run begun in Slack answers in its thread. Only a trigger can have set the input that says so. */
function placeOf({ trigger, input }: RunCreated, { channel }: Notify): object {
  if (trigger === undefined || textAt(input, "source") !== "slack") return { channel };
  return { channel: textAt(input, "labels.channel"), thread_ts: textAt(input, "labels.thread_ts") };
}

/** `undefined` when there is nothing to say, as for a request that was settled before it could be posted. */
export function slackBody(notify: Notify, state: RunState, event: RunEvent): object | undefined {
  const body = describe(state, event);
  return body && { ...placeOf(state.run, notify), ...body };
}

function describe(state: RunState, { type, data }: RunEvent): object | undefined {
  const { id, agent, task } = state.run;
  const about = shorten(task.replace(/\s+/g, " "), 200);
  const say = (headline: string, ...lines: string[]): object => message(`${agent} ${headline}: ${about}`, lines, id);
  switch (type) {
    case "run.created":
      return say("started");
    case "plan.created":
      return say("has a plan", ...planLines(state));
    case "plan.revised":
      return say("revised its plan", data.reason, ...planLines(state));
    case "request.opened": {
      if (!state.requests.has(data.id)) return undefined;
      if (data.kind !== "plan" && data.kind !== "write") return say("is waiting", ...waitingLines(data));
      const button = (action_id: string, label: string, style: string): object => {
        return { type: "button", action_id, text: plain(label), style, value: `${id}:${data.id}` };
      };
      // Nobody may approve from a message that could not show every call.
      return message(`${agent} needs approval: ${about}`, approvalLines(state, data), id, (whole) => [
        ...(whole ? [button("approve", "Approve", "primary")] : []),
        button("reject", "Reject", "danger"),
      ]);
    }
    case "request.resolved":
      return say("has a decision", `${data.request_id}: ${data.action}, by ${data.by}`);
    case "run.finished":
      if (data.result)
        return say(
          data.result.outcome === "completed" ? "finished" : `finished (${data.result.outcome})`,
          asText(data.result.answer),
        );
      return say(data.status === "cancelled" ? "was cancelled" : "failed", data.error?.message ?? "");
    default:
      return undefined;
  }
}

/** A title keeps to its line, so that it cannot pass for a list of calls. */
function planLines({ plan }: RunState): string[] {
  const steps = [...(plan?.steps.values() ?? [])].filter(({ status }) => status !== "obsolete");
  return steps.map(
    ({ step, status }, index) => `${index + 1}. ${shorten(titleOf(step).replace(/\s+/g, " "), 150)} (${status})`,
  );
}

function writeLine({ tool, args, unresolved, conditional }: ShownWrite): string {
  const notes = `${unresolved ? " (asks again once its values are known)" : ""}${conditional ? " (only if its condition holds)" : ""}`;
  return `• ${tool} ${JSON.stringify(args)}${notes}`;
}

function approvalLines(state: RunState, request: Extract<RunRequest, { kind: "plan" | "write" }>): string[] {
  const repeats = request.kind === "write" && request.repeat_of !== undefined;
  return [
    ...(request.kind === "plan" ? ["", "Plan:", ...planLines(state)] : []),
    ...(repeats ? ["", "This repeats a write that was already sent."] : []),
    "",
    ...(request.writes.length > 0 ? ["Writes:", ...request.writes.map(writeLine)] : ["It lists no writes."]),
  ];
}

function waitingLines(request: Exclude<RunRequest, { kind: "plan" | "write" }>): string[] {
  if (request.kind === "question") return [request.question, ...(request.options ?? []).map((option) => `• ${option}`)];
  const why = request.kind === "client_tool" ? "needs its result" : "may or may not have happened";
  return [`${request.tool} ${JSON.stringify(request.args)} ${why}. Decide ${request.id} in Waymark.`];
}
