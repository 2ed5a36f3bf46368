// As much of a daemon as it takes to be killed: it launches and follows one job, and journals the events it is given.
import { appendFileSync, readFileSync } from "node:fs";
import { create } from "./support.ts";

const { dataDir, job, plan, journal } = JSON.parse(process.argv[2]);
const { executor } = create({ dataDir, knownSecrets: () => [] });
const stored = readFileSync(journal, "utf8").trim().split("\n");
const { signal } = new AbortController();

process.stdout.write("up");
await executor.launch(job, async () => plan, signal);
const observer = {
  cursor: stored[0] ? JSON.parse(stored.at(-1)).cursor : { stdout: 0, stderr: 0 },
  output() {},
  // Short, so that the kill cannot split the write.
  async events(events, cursor) {
    appendFileSync(
      journal,
      `${JSON.stringify({ numbers: events.map((event) => event.payload.n), cursor }).padEnd(511)}\n`,
    );
  },
};
await executor.follow(job, observer, signal);
