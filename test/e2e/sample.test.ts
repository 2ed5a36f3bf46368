import { expect } from "vitest";
import { test, until } from "../support/e2e.ts";

test("the sample's items go through coder and reviewer, the blocked one after its blocker", async ({ project }) => {
  const daemon = await project.start("--sample");
  const greeting = await project.cli("run", "greet", "-p", "name=you", "--follow");
  expect(greeting).toMatchObject({ code: 0, stdout: expect.stringContaining("Hello, you!") });

  await until(() => project.read("issues/2-remember-the-login.md").includes("status: done"));
  const runs = await daemon.endedRuns({ trigger: "source" }, 4);
  expect(runs.map((run) => `${run.workflowId} ${run.sourceItemKey} ${run.outcome}`)).toEqual([
    "coder issues:1 success",
    "reviewer issues:1 success",
    "coder issues:2 success",
    "reviewer issues:2 success",
  ]);
  expect(project.read("issues/1-add-a-login-form.md")).toMatch(/Coder: Wrote a change[^]*Reviewer: Approved/);
  expect(daemon.log.filter((line) => line.level !== "info")).toEqual([]);

  expect((await project.cli("drain", "--wait")).code).toBe(0);
  expect(await daemon.exited).toBe(0);
});
