// Starts what a measure asks for, once, and stops it all afterwards.
import assert from "node:assert/strict";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "../../scripts/wrangler.ts";
import { Scene, type Script, type Workload } from "./scene.ts";
import { type Stage, startStage } from "./stage.ts";

export interface Contender {
  /** Does the set-up that is not timed, and gives the function that makes one run and returns its answer. */
  prepare(name: string, workload: Workload): Promise<(scene: Scene) => Promise<unknown>>;
}

export interface Played {
  ms: number;
  answer: unknown;
  scene: Scene;
}

/** One workload on one contender. Its runs go one at a time. */
export type Lane = (script: Script, paced: boolean) => Promise<Played>;

export class Rig {
  readonly stage: Stage;
  /** In the project rather than the system's temporary folder, which may be held in memory. */
  readonly folder: string;
  readonly #started = new Map<unknown, Promise<unknown>>();
  readonly #stops: (() => unknown)[] = [];
  #lanes = 0;

  private constructor(stage: Stage, folder: string) {
    this.stage = stage;
    this.folder = folder;
  }

  static async start(): Promise<Rig> {
    await mkdir(join(ROOT, "dist"), { recursive: true });
    return new Rig(await startStage(), await mkdtemp(join(ROOT, "dist", "bench-")));
  }

  once<T>(start: (rig: Rig) => Promise<T>): Promise<T> {
    if (!this.#started.has(start)) this.#started.set(start, start(this));
    return this.#started.get(start) as Promise<T>;
  }

  onStop(stop: () => unknown): void {
    this.#stops.push(stop);
  }

  async lane(contender: Contender, workload: Workload): Promise<Lane> {
    const name = `lane-${++this.#lanes}`;
    const run = await contender.prepare(name, workload);
    return async (script, paced) => {
      const scene = new Scene(workload, script, paced);
      this.stage.scenes.set(name, scene);
      const began = performance.now();
      const answer = await run(scene);
      const ms = performance.now() - began;
      assert.deepEqual(scene.faults, []);
      return { ms, answer, scene };
    };
  }

  async stop(): Promise<void> {
    await Promise.allSettled(this.#stops.map((stop) => stop()));
    await this.stage.close();
    await rm(this.folder, { recursive: true, force: true });
  }
}
