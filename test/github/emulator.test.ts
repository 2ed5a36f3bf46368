import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/adapters/clock/system-clock.ts";
import { createGithub } from "../../src/adapters/github/github.ts";
import { commentMarker } from "../../src/domain/comment.ts";
import { silentLogger as logger } from "../../src/domain/ports/logger.ts";
import { startGithubEmulator } from "../support/github-emulator.ts";
import { appIdentity, FRESH, labelUpdate, OWN, sourceConfig } from "./set-up.ts";

test("the main path works against an emulator that others wrote", async () => {
  const emulator = await startGithubEmulator();
  onTestFinished(emulator.close);
  const github = createGithub({ clock: systemClock(), logger, env: emulator.env });
  const identities = { coder: appIdentity(emulator.app) };
  const source = github.openSource(sourceConfig("acme/app", "coder"), identities);
  await emulator.addIssue("Not this one", []);
  const number = await emulator.addIssue("Fix it", ["ready", "bug"]);

  const [item, ...others] = await source.list({ state: "open", labels: ["ready"] });
  expect([item.title, others]).toEqual(["Fix it", []]);
  expect((await source.trustFacts(item, [], FRESH)).author).toEqual({ login: "maintainer", standing: "write" });

  const secret = { identity: "coder", delivery: "env", permissions: null, repositories: [] };
  const scope = { identities, repositories: ["acme/app"] };
  expect((await github.credentials.issue("GH_TOKEN", secret, scope)).value).toMatch(/^ghs_/);

  await source.update(item.id, labelUpdate(["in review"], ["ready"]), OWN);
  expect((await emulator.labelsOf(number)).sort()).toEqual(["bug", "in review"]);

  const marker = commentMarker("run-1", 1);
  const posted = await source.postComment(item.id, "Done", marker, OWN);
  expect(await source.findComment(item.id, marker, OWN)).toEqual(posted);
  expect(await emulator.commentsOf(number)).toEqual([`Done\n\n${marker}`]);
});
