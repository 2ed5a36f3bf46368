import { expect, onTestFinished, test, vi } from "vitest";
import { failureOf, OPEN, setUp } from "./set-up.ts";

// A file of its own, since a process reads the proxy variables only once.
test("a proxy variable that is no URL is an outage that names the variables and not their value", async () => {
  vi.stubEnv("https_proxy", "me:hunter2@127.0.0.1:3128");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { source, double } = await setUp();
  const failure = await failureOf(source.list(OPEN));
  expect(failure).toMatchObject({ kind: "outage", message: expect.stringContaining("HTTPS_PROXY") });
  expect(failure.message).not.toContain("hunter2");
  expect(double.requests).toEqual([]);
});
