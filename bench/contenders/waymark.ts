import assert from "node:assert/strict";
import { join } from "node:path";
import { build } from "../../scripts/build.ts";
import { type Run, Waymark } from "../../src/client/index.ts";
import { serve } from "../../src/local/serve.ts";
import type { Contender, Rig } from "../rig/rig.ts";

const KEY = "bench-root-key";

export interface Server {
  url: string;
  admin: Waymark;
}

/** The release build, made afresh so that no figure comes from old code. */
export async function buildRelease(rig: Rig): Promise<string> {
  const outDir = join(rig.folder, "release");
  await build({ outDir });
  return outDir;
}

export async function serveWorker(rig: Rig, workerDir: string, modelVars?: Record<string, string>): Promise<Server> {
  const { url, stop } = await serve({
    port: 0,
    workerDir,
    stateDir: `${workerDir}-state`,
    vars: {
      WAYMARK_API_KEY: KEY,
      WAYMARK_ALLOW_PRIVATE_HOSTS: "1",
      WAYMARK_LOG_LEVEL: "error",
      ...(modelVars ?? { OPENAI_BASE_URL: rig.stage.modelUrl }),
    },
  });
  rig.onStop(stop);
  return { url, admin: new Waymark({ url, key: KEY, retries: 0 }) };
}

/** The answer of each run is the whole `Run`. */
export function contenderOn(rig: Rig, { admin }: Server, caller = admin): Contender {
  return {
    async prepare(name, { agent, task, input }) {
      await admin.agents.save(name, { ...rig.stage.connect(name, agent), model: name, approval: "never" });
      return async (scene): Promise<Run> => {
        const started = await caller.runs.create({ agent: name, task, input }, { wait: 25 });
        const run = started.status === "running" ? await caller.runs.wait(started.id) : started;
        assert.equal(run.result?.outcome, "completed", JSON.stringify([run.status, run.error, scene.faults]));
        return run;
      };
    },
  };
}

export async function waymark(rig: Rig): Promise<Contender> {
  return contenderOn(rig, await serveWorker(rig, await rig.once(buildRelease)));
}
