import type { Json } from "../../agent/values/json.ts";
import { alertOf, textAt, valueAt } from "../alert.ts";
import { ignored, type Reading, type Sender, unreadable } from "../sender.ts";
import { checkSignature, hexScheme } from "../signatures.ts";

const TIMESTAMP = "X-Slack-Request-Timestamp";
/** Every other subtype is an edit, a deletion, a bot's post or a notice such as a join. */
const SPOKEN = [undefined, "thread_broadcast", "file_share"];

export const slack: Sender = {
  verify(signed) {
    const lead = `v0:${signed.headers.get(TIMESTAMP)}:`;
    return checkSignature(signed, { ...hexScheme("X-Slack-Signature", "v0="), lead, timestamp: TIMESTAMP });
  },
  read(payload) {
    const type = textAt(payload, "type");
    if (type === "event_callback") return readMessage(valueAt(payload, "event"));
    if (type === "block_actions") return readPress(payload);
    if (type === "url_verification") {
      return { kind: "ignored", reason: "Slack is checking the URL.", challenge: textAt(payload, "challenge") ?? "" };
    }
    if (textAt(payload, "ssl_check")) return ignored("Slack is checking the certificate.");
    return type === undefined ? unreadable("Slack", "type") : ignored(`The payload's type is ${type}, not a message.`);
  },
};

function readMessage(event: Json | undefined): Reading {
  const [type, subtype, channel, ts] = ["type", "subtype", "channel", "ts"].map((path) => textAt(event, path));
  if (textAt(event, "bot_id", "bot_profile.id") || subtype === "bot_message") return ignored("A bot wrote it.");
  if ((type !== "app_mention" && type !== "message") || !SPOKEN.includes(subtype) || valueAt(event, "edited")) {
    return ignored(`The event ${subtype ?? type} is not a new message.`);
  }
  if (!channel || !ts) return unreadable("Slack", "event.channel or event.ts");
  const text = textAt(event, "text")
    ?.replace(/^<@[^>]+>[\s:,]*(?=\S)/, "")
    .replace(/&(lt|gt|amp);/g, (entity) => ({ "&lt;": "<", "&gt;": ">" })[entity] ?? "&");
  if (!text) return ignored("The message has no text.");
  const thread_ts = textAt(event, "thread_ts") ?? ts;
  const labels = { event: type, channel, thread_ts, user: textAt(event, "user") };
  const alert = alertOf({ key: `${channel}:${thread_ts}`, title: text, description: text, labels });
  // Not event_id: a mention may also arrive as a message, under another.
  return { kind: "alerts", alerts: [alert], id: `${channel}:${ts}`.slice(0, 200) };
}

function readPress(payload: Json): Reading {
  const action = textAt(payload, "actions[0].action_id");
  const [, runId, requestId] = /^(run_\w{1,90}):(\S{1,200})$/.exec(textAt(payload, "actions[0].value") ?? "") ?? [];
  const user = textAt(payload, "user.id");
  if ((action !== "approve" && action !== "reject") || !runId || !requestId || !user) {
    return ignored("The button is not one of Waymark's.");
  }
  const more = {
    userName: textAt(payload, "user.username", "user.name"),
    responseUrl: textAt(payload, "response_url"),
  };
  return { kind: "press", press: { runId, requestId, action, user, ...more } };
}
