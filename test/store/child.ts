// The store in a process of its own, for what a test cannot do to itself.
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { lockDataDirectory } from "../../src/adapters/store/lock.ts";
import { databasePath } from "../../src/adapters/store/paths.ts";
import { openStore } from "../../src/adapters/store/store.ts";

const [scene, dir] = process.argv.slice(2);
const document = (runId, size = 1) => ({ kind: "document", runId, name: "item", content: "x".repeat(size) });

function attempt(store, rows) {
  try {
    store.commit(rows);
    return "written";
  } catch (error) {
    return "row" in error ? "unwritable" : "failed";
  }
}

if (scene === "daemon") {
  lockDataDirectory(dir, { pid: process.pid, startedAt: "2026-01-01T00:00:00.000Z", address: "http://127.0.0.1:1234" });
  globalThis.gc();
  const store = openStore(databasePath(dir));
  let count = 0;
  setInterval(() => {
    count++;
    store.commit([document(`a${count}`), document(`b${count}`)]);
    if (count === 5) console.log("ready");
  }, 1);
} else if (scene === "full") {
  process.on("SIGXFSZ", () => {});
  const store = openStore(databasePath(dir));
  const results = [3e6, 1e6, 1].map((size) => attempt(store, [document(`r${size}`, size), document("huge", size)]));
  console.log(results.join(), store.document("huge", "item"));
} else if (scene === "read-only") {
  // Root may write to anything.
  if (process.getuid() === 0) process.setuid(65534);
  const setMode = (mode) => readdirSync(dir).forEach((name) => chmodSync(join(dir, name), mode));
  openStore(databasePath(dir)).close();
  setMode(0o400);
  const store = openStore(databasePath(dir));
  const results = [attempt(store, [document("r")]), attempt(store, [document("r")])];
  setMode(0o600);
  console.log([...results, attempt(store, [document("r")])].join());
}
