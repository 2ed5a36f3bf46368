// The CLI over a stand-in daemon that prints the orders it gets, and stops on a hand-over.
import { mkdirSync } from "node:fs";
import { runCli } from "../../src/cli/program.ts";
import { Refusal } from "../../src/domain/errors.ts";

const local = {
  async startDaemon({ dataDir, port }) {
    const { REFUSAL, DAEMON_URL } = process.env;
    const errors = [{ file: "config.yaml", line: 3, path: "server.prot", message: "is not a known key." }];
    if (REFUSAL) throw new Refusal(REFUSAL, "Cannot start.", { errors });
    mkdirSync(dataDir, { recursive: true });
    console.log(`start ${port}`);
    setInterval(() => {}, 1000);
    let stop;
    return {
      url: DAEMON_URL,
      config: { auth: { mode: "token" }, workflows: {}, views: {} },
      stopped: new Promise((resolve) => (stop = resolve)),
      drain: (timeouts) => console.log(`drain ${timeouts.drainTimeoutMs} ${timeouts.cancelTimeoutMs}`),
      cancelAll: (timeoutMs) => console.log(`cancel ${timeoutMs}`),
      handOver: () => stop({ leftRunning: [{ runId: "run-1", pid: 4242 }] }),
    };
  },
  dryRun: async () => JSON.parse(process.env.LOCAL_PLAN),
};

process.exit(await runCli(process.argv.slice(2), async () => local));
