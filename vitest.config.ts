import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["{src,scripts,training,examples}/**/*.test.ts", "test/core/**/*.test.ts"],
          testTimeout: 60_000,
        },
      },
    ],
  },
});
