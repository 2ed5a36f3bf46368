import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { jobUnderTest, TOKEN } from "../support/executor-suite.ts";
import { create, isAlive } from "./support.ts";

const run = (script: string, changes = {}, signal?) =>
  jobUnderTest(create, { known: [TOKEN] }).runScript(
    { command: "sh", args: ["-c", script], context: { kind: "x" }, timeoutMs: 30_000, ...changes },
    signal,
  );

test("a script gets its context and a temporary directory, but none of the daemon's variables", async () => {
  const result = await run('cat "$ADISPATCH_CHECK_CONTEXT_FILE"; echo "$DAEMON_ONLY$PWD" >/dev/stderr; exit 1');
  expect(result).toMatchObject({ exitCode: 1, error: null, stdout: '{"kind":"x"}', truncated: false });
  expect(result.stderr).toMatch(/^\/.*adispatch-check-/);
  expect(existsSync(result.stderr.trim())).toBe(false);
});

test("output is redacted and cut, and the cut shows no part of a secret", async () => {
  const result = await run('echo "$T" >&2; printf "%0590d$T" 0', { env: { T: TOKEN }, maxOutputBytes: 600 });
  expect(result).toMatchObject({ exitCode: 0, stdout: "0".repeat(590), stderr: "[REDACTED]\n", truncated: true });
});

test.each([
  ["sleep 600", { timeoutMs: 50 }, "timed out after 50 ms"],
  ["kill -KILL $$", {}, "was terminated by signal SIGKILL"],
  ["", { command: "/no/such" }, "could not be started: /no/such does not exist"],
])("`%s` with %j gives no answer, and says why", async (script, changes, error) => {
  expect(await run(script, changes)).toMatchObject({ exitCode: null, error });
});

test("an aborted script gives no answer", async () => {
  expect(await run("sleep 600", {}, AbortSignal.timeout(30))).toMatchObject({ exitCode: null, error: "was cancelled" });
});

test("what a script leaves running is killed, and its answer stands", async () => {
  const result = await run("trap '' TERM; sleep 600 & echo $!");
  expect(result.exitCode).toBe(0);
  await expect.poll(() => isAlive(Number(result.stdout)), { timeout: 30_000 }).toBe(false);
});
