import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ContainerJob } from "../../src/adapters/container/container-job.ts";
import { exitOfContainer } from "../../src/adapters/container/exits.ts";
import { DataLayout } from "../../src/adapters/shared/data-layout.ts";
import { scratchDir } from "../support/scratch.ts";

const BEFORE_BOOT = 1000;
const FORGOTTEN = { phase: "created", exitCode: 0, startedAt: BEFORE_BOOT, endedAt: 0 };
const NOTICED_LATE = { phase: "ended", exitCode: 255, startedAt: BEFORE_BOOT, endedAt: Date.now() };
const LOST = { kind: "lost", cause: "reboot" };

test.each([
  ["the engine calls it new", FORGOTTEN, "", LOST],
  ["the engine calls it new, and it had no shell", FORGOTTEN, null, LOST],
  ["the engine makes up an exit code", NOTICED_LATE, null, LOST],
  ["the job had ended before", FORGOTTEN, "exit 3\n", { kind: "exited", code: 3 }],
])("after a reboot a container is neither started again nor a success: %s", async (_, seen, status, expected) => {
  const dir = scratchDir();
  const container = new ContainerJob({ state: async () => seen }, new DataLayout(dir), { runId: "r", step: "main" });
  const launch = { maxLogBytes: 1, wrapped: status !== null, command: "x" };
  container.note({ launch, startedAt: BEFORE_BOOT });
  mkdirSync(container.spoolDir);
  if (status !== null) writeFileSync(join(container.spoolDir, "status"), status);
  const state = await container.state();
  expect(state.phase).toBe("ended");
  expect(await exitOfContainer(container, launch, state)).toMatchObject(expected);
});
