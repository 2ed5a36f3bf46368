// What a run in a cluster costs the daemon: npm run build && node test/kubernetes/measure.ts
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { basics, workflows } from "../e2e/workshop.ts";
import { Project } from "../support/project.ts";
import { Cluster, IMAGE } from "./cluster.ts";

const RUNS = 20;
const WINDOW_SECONDS = 10;
const inPod = (script: string, keys = {}) => ({
  max_concurrent: RUNS,
  execute: { type: "kubernetes", image: IMAGE, command: ["sh", "-c", script], ...keys },
});
const waitFor = (gate: string, meanwhile = ":") => `until [ -e ${gate} ]; do ${meanwhile}; sleep 1; done`;
const show = (what: string, value: number) => console.log(`${what}: ${value.toFixed(1)}`);

const cluster = new Cluster();
const project = new Project();
try {
  await cluster.start();
  project.env.KUBECONFIG = cluster.kubeconfig;
  const long = inPod(`echo ready; ${waitFor("talk")}; ${waitFor("end", "date")}`);
  const files = inPod("head -c 50000000 /dev/urandom >big", { keep: ["none"] });
  const daemon = await project.write({ ...basics(), ...workflows({ short: inPod("true"), long, files }) }).start();

  const proc = (file: string) => readFileSync(`/proc/${daemon.child.pid}/${file}`, "utf8");
  const memoryMb = () => Number(/VmRSS:\s+(\d+)/.exec(proc("status"))[1]) / 1024;
  const cpuMs = () => 10 * (Number(proc("stat").split(" ")[13]) + Number(proc("stat").split(" ")[14]));
  async function cost(what: string, shares: number, work: () => Promise<unknown>) {
    const before = cpuMs();
    await work();
    show(`CPU ms ${what}`, (cpuMs() - before) / shares);
  }
  // Asking the daemon would add to what is measured.
  async function finish(workflow: string, count: number) {
    const ended = () => daemon.log.filter(({ msg }) => msg?.startsWith(`${workflow} completed`)).length;
    const goal = ended() + count;
    for (let n = 0; n < count; n++) await daemon.startRun(workflow);
    while (ended() < goal) await sleep(100);
  }

  show("MB before the first run", memoryMb());
  await cost("for the first run, which loads the client", 1, () => finish("short", 1));
  const loaded = memoryMb();
  show("MB after it", loaded);

  const ids = await Promise.all(Array.from({ length: RUNS }, () => daemon.startRun("long")));
  for (const id of ids) while (!(await daemon.logOf(id))) await sleep(500);
  const open = (gate: string) => {
    for (const id of ids) writeFileSync(join(cluster.workspaceOf(`adispatch-${id.toLowerCase()}`), gate), "");
  };
  const window = () => sleep(WINDOW_SECONDS * 1000);
  await sleep(2000);
  await cost("a second, per silent run", RUNS * WINDOW_SECONDS, window);
  open("talk");
  await cost("a second, per run that prints a line a second", RUNS * WINDOW_SECONDS, window);
  show("MB per live run", (memoryMb() - loaded) / RUNS);
  open("end");
  await daemon.endedRuns({ workflow: "long" }, RUNS);

  await cost("to start and end a run", 10, () => finish("short", 10));
  await cost("for a run that brings back 50 MB", 1, () => finish("files", 1));
} finally {
  await project.remove();
  await cluster.stop();
}
