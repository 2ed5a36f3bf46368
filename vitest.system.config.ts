import { defineConfig } from "vitest/config";
import base from "./vitest.config.ts";

// The tests that need more than Node, git and sh. Each fails if what it needs is missing.
export default defineConfig({
  test: {
    ...base.test,
    // test/support/build.ts builds the UI only for this name.
    name: "system",
    include: ["test/system/**/*.test.ts"],
    exclude: [],
    testTimeout: 120_000,
  },
});
