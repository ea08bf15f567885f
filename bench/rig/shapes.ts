// What crosses between the rig and the programs that it starts.
import type { JsonObject } from "../../src/agent/values/json.ts";

/** All that a peer needs for one run. */
export interface Job {
  modelUrl: string;
  model: string;
  system: string;
  user: string;
  tools: { name: string; description: string; parameters: JsonObject; url: string }[];
}

/** Billed work since the meter was last read. */
export interface Reading {
  d1Trips: number;
  d1Rows: number;
  /** Rows of SQL, keys and alarms alike. */
  objectRows: number;
  /** Calls and alarms. */
  objectRequests: number;
  objectBytes: number;
  logBytes: number;
}
