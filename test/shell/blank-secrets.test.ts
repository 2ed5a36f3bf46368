import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DataLayout } from "../../src/adapters/shared/data-layout.ts";
import { RunSecrets } from "../../src/adapters/shared/run-secrets.ts";
import { create } from "./support.ts";

const TOKEN = "a-token-of-some-length.0123456789";

test("a kept workspace in the data directory loses the run's secrets, and nothing else changes", async () => {
  const root = mkdtempSync(join(tmpdir(), "adispatch-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [dataDir, own] = [join(root, "data"), join(root, "own")];
  const workspace = join(dataDir, "workspaces/w");
  const padding = "x".repeat(256 * 1024 - 10);
  for (const dir of [join(workspace, ".git"), own]) mkdirSync(dir, { recursive: true });
  writeFileSync(join(workspace, ".git/config"), `${padding}${TOKEN} prod ${TOKEN}\n`);
  writeFileSync(join(own, "token"), TOKEN);
  symlinkSync(join(own, "token"), join(workspace, "link"));

  const { runFiles } = create({ dataDir, knownSecrets: () => [] });
  const secrets = [TOKEN, "prod"].map((value) => ({
    name: "S",
    value,
    delivery: "env",
    expiresAt: null,
    mintedBy: null,
  }));
  for (const [runId, kept] of [
    ["run-1", workspace],
    ["run-2", own],
  ]) {
    mkdirSync(join(dataDir, "runs", runId), { recursive: true });
    new RunSecrets(new DataLayout(dataDir), () => []).record({ runId, step: "main" }, secrets);
    await runFiles.scrub(runId, kept);
  }

  const blank = "*".repeat(TOKEN.length);
  expect(readFileSync(join(workspace, ".git/config"), "utf8").replace(padding, "")).toBe(`${blank} prod ${blank}\n`);
  expect(readFileSync(join(own, "token"), "utf8")).toBe(TOKEN);
});
