import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { partialOf } from "../../src/adapters/git/leftovers.ts";
import { setUp } from "./set-up.ts";

test("retention finds all that was set aside for a run, and deletes an unfinished checkout", async () => {
  const { path, checkOut, checkouts } = await setUp();
  for (const dir of [`${path}/notes`, `${path}.before-run-1`, `${path}.run-1`, `${path}.run-10`]) {
    mkdirSync(dir, { recursive: true });
  }
  await checkOut();
  expect(existsSync(`${path}.before-run-1-2/notes`)).toBe(true);
  expect(checkouts.foldersSetAside(path, "run-1")).toEqual(
    ["run-1", "before-run-1-2", "before-run-1"].map((end) => `${path}.${end}`),
  );

  mkdirSync(join(partialOf(path), "half"), { recursive: true });
  await checkouts.dropUnfinished(path);
  expect(readdirSync(dirname(path)).filter((name) => !name.includes("run-"))).toEqual(["issue-1"]);
});

test("a mirror stays for as long as its repository is in use, and comes back when it is needed", async () => {
  const { path, dataDir, remote, checkOut, checkouts, sh } = await setUp();
  const counts = () => ["mirrors", "checkouts"].map((folder) => readdirSync(join(dataDir, folder)).length);
  await checkOut();
  await checkouts.dropUnused(async () => [remote.url]);
  expect(counts()).toEqual([1, 1]);

  rmSync(path, { recursive: true });
  await checkouts.dropUnused(async () => [`${remote.url}-other`]);
  expect(counts()).toEqual([0, 0]);
  await checkOut({ runId: "run-2" });
  expect(await sh("ls")).toBe("README.md");
});
