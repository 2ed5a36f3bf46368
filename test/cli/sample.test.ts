import { expect } from "vitest";
import { test } from "../support/e2e.ts";

test("the sample's github source makes no number ambiguous and is not up, until a workflow needs it", async ({
  project,
}) => {
  const daemon = await project.start("--sample");
  const sourcesUp = async () => {
    const metrics = await (await fetch(`${daemon.url}/metrics`, { headers: daemon.loginHeaders() })).text();
    return metrics.match(/(?<=source_up\{source=")\w+/g);
  };
  expect((await project.cli("why", "3")).stdout).toMatch(/^issues:3 /);
  expect((await project.cli("why", "99")).stderr).toContain("There is no item issues:99");
  expect((await project.cli("runs", "--item", "3")).stdout).toBe("No runs.\n");
  expect((await project.cli("status")).stdout).toContain("github: not polled");
  expect(await sourcesUp()).toEqual(["issues"]);

  await project.cli("override", "github-issues", "--enable");
  expect((await project.cli("why", "3")).stderr).toContain("is ambiguous");
  expect((await project.cli("runs", "--item", "3")).stderr).toContain("is ambiguous");
  expect(await sourcesUp()).toEqual(["issues", "github"]);
});
