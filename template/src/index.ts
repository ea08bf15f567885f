import { createWaymark, defineTool, type ToolContext, type WaymarkEnv } from "waymark";
import * as z from "zod";

/** Waymark's bindings, and your own from wrangler.toml. */
interface Env extends WaymarkEnv {
  NOTES: KVNamespace;
}

const topic = z.string().trim().min(1).max(100);

const waymark = createWaymark<Env>({
  tools: {
    read_note: defineTool({
      description: "Read the note on a topic.",
      effect: "read",
      parameters: z.object({ topic }),
      returns: "{text}, which is null when there is no note",
      run: async (args, { env }: ToolContext<Env>) => ({ text: await env.NOTES.get(args.topic) }),
    }),
    save_note: defineTool({
      description: "Replace the note on a topic.",
      effect: "write",
      idempotent: true,
      parameters: z.object({ topic, text: z.string() }),
      run: async (args, { env }: ToolContext<Env>) => {
        await env.NOTES.put(args.topic, args.text);
        return { topic: args.topic };
      },
    }),
  },
});

export { Comparison, Quota, Trigger } from "waymark";
export const Run = waymark.Run;
export default { fetch: waymark.fetch } satisfies ExportedHandler<Env>;
