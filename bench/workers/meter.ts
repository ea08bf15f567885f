// The release bundle, unchanged, with counters on the platform calls that are billed. `GET /meter` reads and resets them.
import { env } from "cloudflare:workers";
import release, { Run as ReleasedRun } from "waymark-release";
import type { Reading } from "../rig/shapes.ts";

export * from "waymark-release";

const zero = (): Reading => ({ d1Trips: 0, d1Rows: 0, objectRows: 0, objectRequests: 0, objectBytes: 0, logBytes: 0 });
let reading = zero();

/** Tells `see` of every call of these methods. */
function watch<Result>(owner: object, names: string[], see: (result: Result, args: unknown[]) => void): void {
  const methods = owner as Record<string, (...args: unknown[]) => Result>;
  for (const name of names) {
    const original = methods[name];
    if (!original) throw new Error(`There is no method ${name} to watch.`);
    methods[name] = function (this: unknown, ...args: unknown[]): Result {
      const result = original.apply(this, args);
      see(result, args);
      return result;
    };
  }
}

const { DB } = env as { DB: D1Database };

function countTrip(reply: Promise<Partial<D1Result> | Partial<D1Result>[] | null>): void {
  reading.d1Trips++;
  reply.then(
    (results) => {
      for (const result of [results].flat()) reading.d1Rows += result?.meta?.rows_written ?? 0;
    },
    () => {},
  );
}
watch(Object.getPrototypeOf(DB), ["batch", "exec"], countTrip);
watch(Object.getPrototypeOf(DB.prepare("select 1")), ["all", "run", "raw", "first"], countTrip);

const operations = Object.getOwnPropertyNames(ReleasedRun.prototype).filter((name) => {
  return name !== "constructor" && name !== "ports";
});
watch(ReleasedRun.prototype, operations, () => reading.objectRequests++);

export class Run extends ReleasedRun {
  constructor(ctx: DurableObjectState, bindings: Cloudflare.Env) {
    const { storage } = ctx;
    watch<SqlStorageCursor<never>>(storage.sql, ["exec"], (cursor, [query, text]) => {
      reading.objectRows += cursor.rowsWritten;
      if (!String(query).startsWith("insert into log")) return;
      reading.logBytes += new TextEncoder().encode(String(text)).length;
      reading.objectBytes = storage.sql.databaseSize;
    });
    watch(storage.kv, ["put", "delete"], () => reading.objectRows++);
    watch(storage, ["put", "delete", "setAlarm", "deleteAlarm"], () => reading.objectRows++);
    super(ctx, bindings);
  }
}

export default {
  fetch(request, bindings, ctx): Response | Promise<Response> {
    if (new URL(request.url).pathname !== "/meter") return release.fetch(request, bindings, ctx);
    const response = Response.json(reading);
    reading = zero();
    return response;
  },
} satisfies ExportedHandler;
