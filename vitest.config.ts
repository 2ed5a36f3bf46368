import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/system/**"],
    globalSetup: "test/support/build.ts",
    // The tests mostly wait for processes, so even two cores keep several of them busy.
    maxWorkers: Math.max(3, availableParallelism()),
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // A test that forgets its own double must fail on loopback, not reach GitHub.
    env: { GITHUB_API_URL: "http://127.0.0.1:9" },
  },
});
