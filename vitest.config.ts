import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export const common = {
  // The tests mostly wait for processes, so even two cores keep several of them busy.
  maxWorkers: Math.max(3, availableParallelism()),
  testTimeout: 60_000,
  hookTimeout: 60_000,
  // A test that forgets its own double must fail on loopback, not reach GitHub.
  env: { GITHUB_API_URL: "http://127.0.0.1:9" },
};

/** These replace the environment, the clock or parts of `fs`. The others share their modules, which load only once. */
const ISOLATED = [
  "test/domain/{cron,filter/evaluate}.test.ts",
  "test/files/{watching,writing}.test.ts",
  "test/github/proxy.test.ts",
  "test/http/auth.test.ts",
  "test/kubernetes/kubeconfig.test.ts",
];

const sharing = { include: ["test/**/*.test.ts"], exclude: ["test/system/**", ...ISOLATED], isolate: false };

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    projects: [
      { test: { ...common, name: "shared", ...sharing } },
      { test: { ...common, name: "isolated", include: ISOLATED } },
    ],
  },
});
