// The office's tools. The writes follow the gold calls, and the reads are written from the tables' columns.
import type { AgentInput } from "../../src/agent/config/agent.ts";
import type { JsonObject } from "../../src/agent/values/json.ts";
import type { Entry } from "./data.ts";
import { type Changeable, ID_COLUMNS, NOW, type Office } from "./office.ts";

/** A note on a text, or the values allowed. A name that ends in `?` is optional. */
type Fields = Record<string, string | string[]>;

interface Tool {
  effect: "read" | "write";
  description: string;
  fields: Fields;
  returns: string;
  run(office: Office, args: Entry): unknown;
}

const DAY = "YYYY-MM-DD";
const TIME = "YYYY-MM-DD HH:MM:SS";
const PAGE = 20;
const ADDRESS = "An email address";
const LISTS = ["Backlog", "In Progress", "In Review", "Completed"];
const BOARDS = ["Back end", "Front end", "Design"];
const STATUSES = ["Lead", "Qualified", "Proposal", "Won", "Lost"];
const PRODUCTS = ["Consulting", "Hardware", "Services", "Software", "Training"];
const SOURCES = ["direct", "referral", "search engine", "social media"];
const PLOTTED = [
  "total_visits",
  "session_duration_seconds",
  "user_engaged",
  ...SOURCES.map((source) => `visits_${source.replace(" ", "_")}`),
];

const EVENT: Fields = { event_name: "", participant_email: ADDRESS, event_start: TIME, duration: "Minutes" };
const TASK: Fields = { task_name: "", assigned_to_email: ADDRESS, list_name: LISTS, due_date: DAY, board: BOARDS };
const CUSTOMER: Fields = {
  customer_name: "",
  assigned_to_email: ADDRESS,
  status: STATUSES,
  "customer_email?": "",
  "customer_phone?": "",
  "last_contact_date?": DAY,
  "product_interest?": PRODUCTS,
  "follow_up_by?": DAY,
  "notes?": "",
};
const EMAIL = "{email_id, inbox/outbox, sender/recipient, subject, sent_datetime, body}";
const PERIOD: Fields = { time_min: DAY, time_max: DAY };

const bare = (name: string): string => name.replace("?", "");
const namesOf = (fields: Fields): string[] => Object.keys(fields).map(bare);
const shapeOf = (table: Changeable, fields: Fields): string =>
  `{${[ID_COLUMNS[table], ...namesOf(fields)].join(", ")}}`;
const has = (text: string | undefined, part: string): boolean =>
  (text ?? "").toLowerCase().includes(part.toLowerCase());

/** Both ends count, and a day stands for all of its hours. */
function within(time = "", { time_min = "", time_max = "9" }: Entry): boolean {
  return time >= time_min && time.slice(0, time_max.length) <= time_max;
}

function search(table: Changeable, shape: string, dated: string, filters: Fields = {}): Tool {
  const newestFirst = table === "emails";
  return {
    effect: "read",
    description: `Find ${table}, ${newestFirst ? "latest" : "earliest"} ${dated} first, ${PAGE} to a page.`,
    fields: {
      "query?": "Words that must all occur",
      ...filters,
      "time_min?": `Earliest ${dated}`,
      "time_max?": `Latest ${dated}`,
      "page?": "From 1",
    },
    returns: `{total, items: [${shape}]}`,
    run(office, args) {
      const { query = "", page = "1" } = args;
      const found = office.tables[table]
        .filter((entry) => within(entry[dated], args))
        .filter((entry) => namesOf(filters).every((key) => has(entry[key], args[key] ?? "")))
        .filter((entry) => query.split(/\s+/).every((word) => has(Object.values(entry).join(" "), word)))
        .toSorted((a, b) => (a[dated] ?? "").localeCompare(b[dated] ?? "") * (newestFirst ? -1 : 1));
      return { total: found.length, items: found.slice((Number(page) - 1) * PAGE, Number(page) * PAGE) };
    },
  };
}

function getAndDelete(noun: string, table: Changeable, returns: string): Record<string, Tool> {
  const id = ID_COLUMNS[table];
  const fields = { [id]: "" };
  return {
    [`get_${noun}`]: {
      effect: "read",
      description: `Get one ${noun}.`,
      fields,
      returns,
      run: (office, args) => office.get(table, args[id]),
    },
    [`delete_${noun}`]: {
      effect: "write",
      description: `Delete one ${noun}.`,
      fields,
      returns: "{deleted}",
      run: (office, args) => office.remove(table, args[id]),
    },
  };
}

function records(
  noun: string,
  create: string,
  table: Changeable,
  fields: Fields,
  dated: string,
  filters?: Fields,
): Record<string, Tool> {
  const [id, returns] = [ID_COLUMNS[table], shapeOf(table, fields)];
  return {
    [`search_${table}`]: search(table, returns, dated, filters),
    ...getAndDelete(noun, table, returns),
    [`${create}_${noun}`]: {
      effect: "write",
      description: `Add one ${noun}.`,
      fields,
      returns,
      run: (office, args) => office.add(table, args),
    },
    [`update_${noun}`]: {
      effect: "write",
      description: `Change one field of one ${noun}.`,
      fields: { [id]: "", field: namesOf(fields), new_value: "" },
      returns,
      run(office, { [id]: key, field = "", new_value = "" }) {
        const allowed = fields[field] ?? fields[`${field}?`];
        if (Array.isArray(allowed) && !allowed.includes(new_value))
          throw new Error(`${field} is one of ${allowed.join(", ")}.`);
        return office.update(table, key, { [field]: new_value });
      },
    },
  };
}

function sending(description: string, fields: Fields, compose: (office: Office, args: Entry) => Partial<Entry>): Tool {
  return {
    effect: "write",
    description,
    fields,
    returns: EMAIL,
    run(office, args) {
      const { recipient = "", subject = "", body = "" } = compose(office, args);
      return office.add("emails", {
        "inbox/outbox": "outbox",
        "sender/recipient": recipient,
        subject,
        sent_datetime: NOW,
        body,
      });
    },
  };
}

function daily(description: string, measure: (visits: Entry[], args: Entry) => number, more: Fields = {}): Tool {
  return {
    effect: "read",
    description: `${description}, for the period and for each day.`,
    fields: { ...PERIOD, ...more },
    returns: "{overall: number, days: {[date]: number}}",
    run(office, args) {
      const visits = office.tables.visits.filter((visit) => within(visit.date_of_visit, args));
      const days = [...Map.groupBy(visits, (visit) => visit.date_of_visit)].map(([day, each]) => [
        day,
        measure(each, args),
      ]);
      return { overall: measure(visits, args), days: Object.fromEntries(days.toSorted()) };
    },
  };
}

const TOOLS: Record<string, Tool> = {
  ...records("event", "create", "events", EVENT, "event_start"),
  ...records("task", "create", "tasks", TASK, "due_date", {
    "assigned_to_email?": "",
    "list_name?": LISTS,
    "board?": BOARDS,
  }),
  ...records("customer", "add", "customers", CUSTOMER, "last_contact_date", {
    "assigned_to_email?": "",
    "status?": STATUSES,
    "product_interest?": PRODUCTS,
  }),
  search_emails: search("emails", EMAIL, "sent_datetime"),
  ...getAndDelete("email", "emails", EMAIL),
  send_email: sending("Send an email.", { recipient: ADDRESS, subject: "", body: "" }, (_office, args) => args),
  forward_email: sending(
    "Forward an email.",
    { email_id: "", recipient: ADDRESS },
    (office, { email_id, recipient }) => {
      const { subject, body } = office.get("emails", email_id);
      return { recipient, subject: `FW: ${subject}`, body };
    },
  ),
  reply_email: sending("Reply to an email.", { email_id: "", body: "" }, (office, { email_id, body }) => {
    const { "sender/recipient": recipient, subject } = office.get("emails", email_id);
    return { recipient, subject, body };
  }),
  find_email_address: {
    effect: "read",
    description: "Find colleagues' addresses.",
    fields: { name: "" },
    returns: "{items: [{email}]}",
    run: ({ tables }, { name = "" }) => ({
      items: tables.staff.filter(({ email }) => name.split(/\s+/).every((word) => has(email, word))),
    }),
  },
  get_visitor: {
    effect: "read",
    description: "List one visitor's visits to the site.",
    fields: { visitor_id: "" },
    returns: "{items: [{date_of_visit, page_views, session_duration_seconds, traffic_source, user_engaged}]}",
    run: ({ tables }, args) => ({ items: tables.visits.filter((visit) => visit.visitor_id === args.visitor_id) }),
  },
  count_visits: daily("Count visits to the site", (visits) => visits.length),
  count_engaged_users: daily(
    "Count engaged users",
    (visits) => visits.filter((visit) => visit.user_engaged === "True").length,
  ),
  count_visits_from: daily(
    "Count visits from one source",
    (visits, args) => visits.filter((visit) => visit.traffic_source === args.traffic_source).length,
    { traffic_source: SOURCES },
  ),
  average_session_duration: daily("Give the mean session in seconds", (visits) => {
    return visits.reduce((sum, visit) => sum + Number(visit.session_duration_seconds), 0) / Math.max(1, visits.length);
  }),
  create_plot: {
    effect: "write",
    description: "Plot a figure of the site over a period.",
    fields: { ...PERIOD, value_to_plot: PLOTTED, plot_type: ["bar", "line", "scatter", "histogram"] },
    returns: "{plot_id}",
    run: (office, args) => office.add("plots", args),
  },
};

export function callTool(office: Office, name: string, args: JsonObject): unknown {
  const tool = TOOLS[name];
  if (!tool) throw new Error(`There is no tool ${name}.`);
  return tool.run(office, args as Entry);
}

export function toolDefinitions(): NonNullable<AgentInput["tools"]> {
  return Object.entries(TOOLS).map(([name, { effect, description, fields, returns }]) => {
    const properties = Object.entries(fields).map(([key, note]) => {
      return [bare(key), { type: "string", ...(Array.isArray(note) ? { enum: note } : note && { description: note }) }];
    });
    const required = Object.keys(fields).filter((key) => !key.endsWith("?"));
    const parameters = {
      type: "object",
      properties: Object.fromEntries(properties),
      required,
      additionalProperties: false,
    };
    return { name, effect, description, returns, parameters };
  });
}
