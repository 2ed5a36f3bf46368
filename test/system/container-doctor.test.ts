import { expect } from "vitest";
import { IMAGE, realPodman } from "../container/podman.ts";
import { open, workflows } from "../e2e/workshop.ts";
import { test } from "../support/e2e.ts";
import { freePort } from "../support/free-port.ts";

const { env } = realPodman();
const boxed = (image) => ({
  execute: { type: "container", engine: "podman", image, pull: "never", command: ["only-inside"] },
});

test("doctor tells a missing image from an engine that is down", async ({ project }) => {
  project.env.PATH = env.PATH;
  project.write({
    "config.yaml": { server: { port: await freePort() } },
    ...workflows({ a: boxed(IMAGE), b: boxed("localhost/absent") }),
  });
  const { code, stdout } = await project.cli("doctor");
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /ok +engine podman: .*busybox.*\nproblem +engine podman: .*not have localhost\/absent[^]*\n1 problem/,
  );
  open(project, "engine-down");
  expect((await project.cli("doctor")).stdout).toMatch(
    /problem +engine podman: unable to connect.*\n +Fix: Make `podman info`/,
  );
});
