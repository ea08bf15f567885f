import { canonical, isObject, type Json } from "../../agent/values/json.ts";
import { digest } from "../../agent/values/text.ts";
import { type Alert, alertOf, labelsAt, scalarText, textAt, valueAt } from "../alert.ts";
import type { HookTrigger } from "../definition.ts";
import { found, type Sender } from "../sender.ts";
import { checkSignatureOrBearer, standardKeys, standardSignatures } from "../signatures.ts";

type Fields = NonNullable<HookTrigger["fields"]>;

/** Where each part is looked for when `fields` does not say: at the top, and then under `data`, in any case. */
const USUAL = {
  key: ["key", "dedup_key", "fingerprint", "incident_id", "alert_id", "id"],
  title: ["title", "summary", "subject", "name", "message", "text", "type"],
  description: ["description", "details", "body"],
  severity: ["severity", "priority", "level"],
  status: ["status", "state"],
  url: ["url", "link"],
  at: [],
};
const RESOLVED = /^(resolved|ok|closed|recovered|cleared|fixed)$/i;

export const generic: Sender = {
  verify(signed) {
    const family = signed.headers.has("svix-signature") ? "svix" : "webhook";
    const timestamp = `${family}-timestamp`;
    const lead = `${signed.headers.get(`${family}-id`)}.${signed.headers.get(timestamp)}.`;
    const header = `${family}-signature`;
    return checkSignatureOrBearer(signed, { header, parse: standardSignatures, lead, timestamp, keys: standardKeys });
  },

  read(payload, headers, { fields = {} }) {
    const id = headers.get("webhook-id") ?? headers.get("svix-id") ?? headers.get("idempotency-key");
    const held = fields.alerts === undefined ? payload : valueAt(payload, fields.alerts);
    if (held === undefined) {
      return { kind: "unreadable", reason: `The payload has nothing at ${fields.alerts}, which fields.alerts names.` };
    }
    const items = Array.isArray(held) ? held : held === null ? [] : [held];
    return found(
      items.map((item) => readItem(item, fields, id)),
      id,
    );
  },
};

/** `AlertId` and `alert_id` are one name. */
function plainName(name: string): string {
  return name.toLowerCase().replace(/[_ -]/g, "");
}

function member(value: Json | undefined, name: string): Json | undefined {
  if (!isObject(value)) return undefined;
  const key = Object.hasOwn(value, name)
    ? name
    : Object.keys(value).find((each) => plainName(each) === plainName(name));
  return key === undefined ? undefined : value[key];
}

function readItem(item: Json, fields: Fields, id: string | null): Alert {
  const usual = (names: string[]): (Json | undefined)[] =>
    [item, member(item, "data")].flatMap((holder) => names.map((name) => member(holder, name)));
  const text = (part: keyof typeof USUAL): string | undefined => {
    const mapped = fields[part];
    if (mapped === undefined) return usual(USUAL[part]).map(scalarText).find(Boolean);
    const values = [mapped].flat().map((path) => textAt(item, path));
    return values.some((value) => value !== undefined) ? values.join("/") : undefined;
  };
  const { labels: mapped } = fields;
  const labels =
    typeof mapped === "object"
      ? Object.fromEntries(Object.entries(mapped).map(([name, path]) => [name, valueAt(item, path)]))
      : mapped === undefined
        ? labelsAt({ labels: usual(["labels", "tags"]).find(Boolean) ?? null }, "labels")
        : labelsAt(item, mapped);
  return alertOf({
    key: text("key") ?? digest(`${id}${canonical(item)}`),
    resolved: RESOLVED.test(text("status") ?? ""),
    severity: text("severity") ?? scalarText(labels.severity),
    title: text("title") ?? scalarText(item),
    description: text("description"),
    url: text("url"),
    at: text("at"),
    labels,
  });
}
