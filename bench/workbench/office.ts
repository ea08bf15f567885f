import type { Entry, Tables } from "./data.ts";

export const NOW = "2023-11-30 00:00:00";

export const ID_COLUMNS = {
  events: "event_id",
  emails: "email_id",
  customers: "customer_id",
  tasks: "task_id",
  plots: "plot_id",
};
export type Changeable = keyof typeof ID_COLUMNS;

/** One task's own copy of the tables. Entries are replaced, never changed, so the originals can be shared. */
export class Office {
  readonly tables: Tables;
  readonly #original: Tables;
  /** By table and id. */
  readonly #added = new Set<string>();

  constructor(original: Tables) {
    this.#original = original;
    this.tables = { ...original };
  }

  get(table: Changeable, id = ""): Entry {
    const entry = this.tables[table].find((each) => each[ID_COLUMNS[table]] === id);
    if (!entry) throw new Error(`There is no ${ID_COLUMNS[table]} "${id}". An id has eight digits.`);
    return entry;
  }

  add(table: Changeable, fields: Entry): Entry {
    const column = ID_COLUMNS[table];
    const taken = [...this.#original[table], ...this.tables[table]].map((each) => Number(each[column]));
    const id = String(Math.max(0, ...taken) + 1).padStart(8, "0");
    const entry = { [column]: id, ...fields };
    this.#added.add(`${table}/${id}`);
    this.tables[table] = [...this.tables[table], entry];
    return entry;
  }

  update(table: Changeable, id: string | undefined, fields: Entry): Entry {
    const old = this.get(table, id);
    const entry = { ...old, ...fields };
    this.tables[table] = this.tables[table].map((each) => (each === old ? entry : each));
    return entry;
  }

  remove(table: Changeable, id: string | undefined): { deleted: string | undefined } {
    const old = this.get(table, id);
    this.tables[table] = this.tables[table].filter((each) => each !== old);
    return { deleted: id };
  }

  /** The final state, apart from letter case, empty fields and the order in which entries were added. */
  outcome(): string {
    const lines = Object.entries(ID_COLUMNS).flatMap(([table, column]) =>
      this.tables[table as Changeable].map((entry) => {
        const isNew = this.#added.has(`${table}/${entry[column]}`);
        const fields = Object.entries(entry).filter(([key, text]) => text !== "" && !(isNew && key === column));
        return JSON.stringify([table, fields.toSorted()]).toLowerCase();
      }),
    );
    return lines.toSorted().join("\n");
  }
}
