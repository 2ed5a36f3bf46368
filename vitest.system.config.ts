import { defineConfig } from "vitest/config";
import { common } from "./vitest.config.ts";

// The slowest tests, and those that need more than Node, git and sh. Each fails if what it needs is missing.
export default defineConfig({
  test: {
    ...common,
    globalSetup: "test/support/build.ts",
    // test/support/build.ts builds the UI only for this name.
    name: "system",
    include: ["test/system/**/*.test.ts"],
    testTimeout: 120_000,
  },
});
