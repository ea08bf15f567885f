import { serve } from "../src/local/serve.ts";
import { build } from "./build.ts";
import { runLocally } from "./local.ts";

await runLocally("npm start", async (options) => {
  await build();
  return serve(options);
});
