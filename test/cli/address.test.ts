import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findDaemon, noteAddress } from "../../src/cli/address.ts";
import { scratchDir } from "../support/scratch.ts";

function project(config) {
  const dir = scratchDir();
  if (config !== null) writeFileSync(join(dir, "config.yaml"), config);
  return { configDir: dir, dataDir: dir };
}

test.each([
  [null, "http://127.0.0.1:8787"],
  ["server: oops\n", "http://127.0.0.1:8787"],
  ["\uFEFFserver:\r\n  # here\r\n\r\n  host: '::1'\r\n  port: 9001\r\nretention: [\r\n", "http://[::1]:9001"],
  ['{"server": {"port": 9002}}', "http://127.0.0.1:9002"],
])("the config %j points to %s", async (config, url) => {
  expect(await findDaemon(project(config))).toBe(url);
});

test("localhost on the running daemon's port means that daemon, at the address that its token is for", async () => {
  const dirs = project(null);
  noteAddress(dirs.dataDir, "http://127.0.0.1:9002");
  expect(await findDaemon({ ...dirs, url: "http://localhost:9002" })).toBe("http://127.0.0.1:9002");
  expect(await findDaemon({ ...dirs, url: "http://localhost:9003" })).toBe("http://localhost:9003");
});

test("--url wins over a running daemon's note, which wins over the config until that daemon is gone", async () => {
  const dirs = project("server: { port: 9001 }");
  noteAddress(dirs.dataDir, "http://127.0.0.1:9002");
  expect(await findDaemon({ ...dirs, url: "http://127.0.0.1:9003" })).toBe("http://127.0.0.1:9003");
  expect(await findDaemon(dirs)).toBe("http://127.0.0.1:9002");

  const { pid } = spawnSync("true");
  writeFileSync(join(dirs.dataDir, "daemon.json"), JSON.stringify({ url: "http://127.0.0.1:9002", pid }));
  expect(await findDaemon(dirs)).toBe("http://127.0.0.1:9001");
});
