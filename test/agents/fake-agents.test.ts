import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agents } from "../../src/adapters/agents/agents.ts";
import { fakeAgents } from "../support/fake-agents.ts";
import { scratchDir } from "../support/scratch.ts";
import { ANSWER, readLines, requestFor } from "./support.ts";

test.each(["claude", "codex"])("the stand-in for %s reads through its adapter as scripted", (name) => {
  const dir = scratchDir();
  const retryAt = Date.parse("2031-02-01T13:05:00Z");
  const fake = fakeAgents(
    dir,
    { when: "other", trouble: "login" },
    { sh: "echo hi", answer: ANSWER },
    { answer: ANSWER },
  );
  fake.add({ trouble: "usage_limit", retryAt });
  const run = (input: string, sessionId = null) => {
    const { command, args } = agents[name].command(requestFor(name, { sessionId }));
    const { stdout, stderr } = spawnSync(join(fake.bin, command), args.map(String), { input, encoding: "utf8" });
    return readLines(name, (stdout + stderr).trimEnd().split("\n"));
  };

  const first = run("task");
  const { sessionId } = first.report;
  expect(first.text).toContain(": echo hi\n  hi\n");
  expect(run("task", sessionId).report).toMatchObject({ sessionId, answer: ANSWER, usage: { inputTokens: 2000 } });
  expect(run("task").report.trouble.retryAt).toBe(name === "codex" ? retryAt + 60_000 : retryAt);
  expect(run("other").report.trouble.kind).toBe("login");
  fake.forgetConversations();
  expect(run("task", sessionId).report.trouble.kind).toBe("no_conversation");
  expect(fake.calls().map(({ resumed }) => resumed)).toEqual([false, true, false, false, true]);
});
