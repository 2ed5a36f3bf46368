// The built daemon on the test cluster, with the rights of deploy/rbac.yaml.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { KILL_PATIENCE_MS } from "../../src/machines/worker.ts";
import { basics, item, onLabel, result, sh, workflows } from "../e2e/workshop.ts";
import { test, until } from "../support/e2e.ts";
import { freePort } from "../support/free-port.ts";
import { type Cluster, DEPLOY, IMAGE } from "./cluster.ts";

const TOKEN = "a-token-for-the-worker";
const AWAIT_GO = "until [ -e go ]; do sleep 0.2; done";
const lines = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join("");
const inPod = (script: string, keys = {}, ...args: string[]) => ({
  execute: { type: "kubernetes", image: IMAGE, command: ["sh", ...sh(script, ...args).args], ...keys },
});
const notCounted = (finalStatus, reason) => ({
  finalStatus,
  finalReason: expect.stringMatching(reason),
  countedTechnicalFailure: false,
});

export function throughTheDaemon(cluster: Cluster) {
  const jobName = (id: string) => `adispatch-${id.toLowerCase()}`;
  const objectsOf = (id: string, kinds = "jobs,pods,secrets") => cluster.list(kinds, `adispatch.run=${id}`);
  const inWorkspace = (id: string, name: string) => join(cluster.workspaceOf(jobName(id)), name);
  const open = (id: string) => until(() => writeFileSync(inWorkspace(id, "go"), "") ?? true);
  const printed = (daemon, id, text) => until(async () => (await daemon.logOf(id)).includes(text), `${id}: ${text}`);

  async function start(project, byId, files = {}) {
    Object.assign(project.env, { KUBECONFIG: cluster.kubeconfig, TOKEN });
    return project.write({ ...basics(), ...workflows(byId), ...files }).start();
  }

  async function startRun(project, workflow, files = {}) {
    const daemon = await start(project, { w: workflow }, files);
    return { daemon, id: await daemon.startRun("w") };
  }

  test("doctor accepts the shipped role, and names a namespace that it does not cover", async ({ project }) => {
    project.env.KUBECONFIG = cluster.kubeconfig;
    const byId = { a: inPod("true"), b: inPod("true", { namespace: "default" }) };
    project.write({ "config.yaml": { server: { port: await freePort() } }, ...workflows(byId) });
    expect((await project.cli("doctor")).stdout).toMatch(
      /ok +cluster: .* in adispatch-workers.\nproblem +cluster: .*forbidden.*"default"\n +Fix: /,
    );
  });

  describe("runs", { concurrent: true }, () => {
    test("a run is one Job that owns its Secret, its files come back, and then nothing is left", async ({
      project,
    }) => {
      const script = `echo "$1 $PWD $T $$" | tee kept.txt; ls /var/run/secrets; grep CapEff /proc/self/status
        ${AWAIT_GO}; ${result({ result: "success", message: "done" })}`;
      const keys = { secrets: { T: { env: "TOKEN" } }, keep: ["*.txt"], timeout: { max_duration: "10m" } };
      const on_success = [sh('cp kept.txt "$HOME/seen-by-hook"')];
      const { daemon, id } = await startRun(project, { ...inPod(script, keys, "{workspace.path}"), on_success });
      await printed(daemon, id, "CapEff");
      const [job, pod, secret, ...others] = await objectsOf(id);
      expect(others).toEqual([]);
      expect(job).toMatchObject({ metadata: { name: jobName(id) }, spec: { backoffLimit: 0 } });
      expect(job.spec.activeDeadlineSeconds).toBe(600 + 30 + 86_400);
      expect(secret.metadata.ownerReferences).toMatchObject([{ kind: "Job", uid: job.metadata.uid }]);
      expect(JSON.stringify([job, pod])).not.toContain(TOKEN);
      expect(await cluster.kubectl("logs", pod.metadata.name, "--all-containers")).toBe("");

      await open(id);
      expect(await daemon.waitForRun(id)).toMatchObject({
        finalStatus: "completed",
        statusMessage: null,
        result: { message: "done" },
        input: { workspace: { path: "/work" } },
        kept: { files: 1 },
      });
      expect(await daemon.logOf(id)).toMatch(/^\/work \/work \[REDACTED] \d+\nCapEff:\s0+\n$/);
      expect(await daemon.logOf(id, "stderr")).toMatch(/No such file/);
      expect(readFileSync(join(project.dir, "seen-by-hook"), "utf8")).toContain("/work /work");
      await until(async () => (await objectsOf(id)).length === 0);
    });

    test("a run that ends while its daemon is dead keeps its exit code, whole log and files", async ({ project }) => {
      const script = `seq 1000; ${AWAIT_GO}; seq 1001 90000; echo kept >out.txt; exit 7`;
      const { daemon, id } = await startRun(project, inPod(script, { keep: ["out.txt"] }));
      await printed(daemon, id, "1000\n");
      await daemon.kill("SIGKILL");
      await open(id);
      await until(async () => (await objectsOf(id, "pods"))[0].status.containerStatuses[1].state.terminated);
      const next = await project.start();
      expect(await next.waitForRun(id)).toMatchObject({ finalReason: "exit code 7", kept: { files: 1 } });
      expect((await next.logOf(id)) === lines(1, 90_000)).toBe(true);
    });

    test("the time limit holds while no daemon runs", async ({ project }) => {
      const script = "trap '' TERM; echo ready; sleep 600";
      const { daemon, id } = await startRun(
        project,
        inPod(script, { timeout: { max_duration: "3s" }, cancel_grace: "1s" }),
      );
      await until(async () => (await objectsOf(id, "secrets")).length > 0);
      await daemon.kill("SIGKILL");
      await until(async () => (await objectsOf(id, "pods"))[0].status.containerStatuses[1].state.terminated);
      const next = await project.start();
      expect(await next.waitForRun(id)).toMatchObject({ finalStatus: "timed_out" });
      expect(await next.logOf(id)).toBe("ready\n");
    });

    test("steps hand on one workspace, with its modes, links, odd names and deletions", async ({ project }) => {
      const long = `${"é".repeat(90)}/${"x".repeat(120)}`;
      const setup = `mkdir -p empty ${long}; echo deep >'${long}/a b'; ln -s '/work/${long}/a b' link; touch doomed
        printf '#!/bin/sh\\ncat link' >tool; chmod +x tool; ln tool twin; ln -s / root; mkfifo pipe; chmod 500 empty`;
      const script = "./twin; rm doomed root; mkdir root; touch root/inside";
      const verify = "test -d empty -a ! -e doomed -a -e root/inside && ./tool";
      const { daemon, id } = await startRun(project, inPod(script, { setup, verify }));
      // Each of the three pods gets a wait of its own.
      for (const heading of ["== work ==", "== verify =="]) await printed(daemon, id, heading);
      expect(await daemon.waitForRun(id)).toMatchObject({ finalStatus: "completed", businessResult: "success" });
      expect((await daemon.logOf(id)).match(/deep/g)).toHaveLength(2);
    });

    test("a cancelled or idle worker gets SIGTERM, and then SIGKILL", async ({ project }) => {
      const script = "trap 'echo term' TERM; echo kept >out.txt; echo ready; while :; do sleep 0.2; done";
      const keys = { cancel_grace: "4s", keep: ["out.txt"] };
      const idle = inPod(script, { ...keys, timeout: { idle_timeout: "1s" } });
      const daemon = await start(project, { w: inPod(script, keys), idle });
      const [id, idleId] = [await daemon.startRun("w"), await daemon.startRun("idle")];
      await printed(daemon, id, "ready");
      await daemon.post(`/runs/${id}/cancel`);
      expect(await daemon.waitForRun(id)).toMatchObject({ finalStatus: "cancelled", kept: { files: 1 } });
      expect(await daemon.waitForRun(idleId)).toMatchObject({ finalReason: "idle timeout exceeded" });
      for (const each of [id, idleId]) expect(await daemon.logOf(each)).toBe("ready\nterm\n");
    });

    test("a deleted, evicted or vanished pod gives its reason, blocks no item and is not replaced", async ({
      project,
    }) => {
      const script = "trap 'echo bye; exit 0' TERM; echo ready; while :; do sleep 0.2; done";
      const workflow = { ...onLabel("go"), ...inPod(script), max_concurrent: 3, retry: { max_technical_failures: 1 } };
      const items = Object.fromEntries([1, 2, 3].map((n) => [`items/${n}.md`, item({ title: "t", labels: ["go"] })]));
      const daemon = await start(project, { w: workflow }, items);
      const ids = (await until(async () => (await daemon.runs()).length === 3 && daemon.runs())).map(({ id }) => id);
      for (const id of ids) await printed(daemon, id, "ready");
      const pods = await Promise.all(ids.map(async (id) => (await objectsOf(id, "pods"))[0].metadata));
      await cluster.kubectl("delete", "pod", pods[0].name, "--wait=false");
      const { name, namespace } = pods[1];
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
      await cluster.create(eviction, "--raw", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`);
      await cluster.kubectl("delete", "pod", pods[2].name, "--force");

      expect(await Promise.all(ids.map((id) => daemon.waitForRun(id)))).toMatchObject(
        [/pod was deleted/, /pod was evicted/, /pod was deleted/].map((reason) => ({
          ...notCounted("crashed", reason),
          block: null,
        })),
      );
      expect(await daemon.logOf(ids[0])).toBe("ready\nbye\n");
      for (const id of ids) await until(async () => (await objectsOf(id)).length === 0);
    });

    test("an out-of-memory kill is named and counted, and the log and files survive it", async ({ project }) => {
      const keys = { resources: { limits: { memory: "32Mi" } }, keep: ["out.txt"] };
      const { daemon, id } = await startRun(project, inPod("echo before | tee out.txt; exec tail /dev/zero", keys));
      expect(await daemon.waitForRun(id)).toMatchObject({
        finalReason: "killed for using more memory than its limit",
        countedTechnicalFailure: true,
        kept: { files: 1 },
      });
      expect(await daemon.logOf(id)).toBe("before\n");
    });

    test("a pod that cannot start says why, is not idle, and is not counted when it is given up", async ({
      project,
    }) => {
      const cases = {
        selector: [{ node_selector: { disk: "none" } }, /unschedulable: .*node affinity\/selector/],
        size: [{ resources: { requests: { memory: "900Ti" } } }, /unschedulable: .*Insufficient memory/],
        pull: [{ image: "127.0.0.1:9/missing:1" }, /image 127.0.0.1:9\/missing:1 cannot be pulled/],
        account: [{ service_account: "nobody" }, /pod cannot be created: .*"nobody" not found/],
        rights: [{ namespace: "adispatch" }, /cannot create resource "jobs"/],
      };
      const byId = Object.entries(cases).map(([name, [keys]]) => [
        name,
        inPod("true", { ...keys, timeout: { idle_timeout: "1s" } }),
      ]);
      const daemon = await start(project, {
        ...Object.fromEntries(byId),
        impatient: inPod("true", { node_selector: { disk: "none" }, start_timeout: "2s" }),
        overdue: inPod("true", { node_selector: { disk: "none" }, timeout: { max_duration: "2s" } }),
      });
      const waiting = await Promise.all(Object.keys(cases).map((name) => daemon.startRun(name)));
      for (const id of [await daemon.startRun("impatient"), await daemon.startRun("overdue")]) {
        expect(await daemon.waitForRun(id)).toMatchObject(notCounted("start_error", /its pod is|no pod yet/));
      }
      for (const [index, [, reason]] of Object.values(cases).entries()) {
        const id = waiting[index];
        await daemon.waitForRun(id, (run) => run.active && reason.test(run.statusMessage));
        await daemon.post(`/runs/${id}/cancel`);
        expect(await daemon.waitForRun(id)).toMatchObject({ finalStatus: "cancelled" });
        await until(async () => (await objectsOf(id)).length === 0);
      }
    });

    test("what can never work is refused at once, with its cause", async ({ project }) => {
      const cases = {
        typo: [{ pod: { spec: { priorityClasName: "high" } } }, /unknown field .*priorityClasName/],
        context: [{ context: "other" }, /no context "other". It has: test/],
        image: [{ image: "Not/A/Name" }, /cannot be pulled/],
      };
      const byId = Object.entries(cases).map(([name, [keys]]) => [name, inPod("true", keys)]);
      const daemon = await start(project, Object.fromEntries(byId));
      for (const [name, [, reason]] of Object.entries(cases)) {
        expect(await daemon.waitForRun(await daemon.startRun(name))).toMatchObject(notCounted("start_error", reason));
      }
    });

    test("a pod on a node that no longer answers is given up when the cluster gives it up", async ({ project }) => {
      await cluster.create({ apiVersion: "v1", kind: "Node", metadata: { name: "silent" } });
      const { daemon, id } = await startRun(project, inPod("true", { pod: { spec: { nodeName: "silent" } } }));
      await daemon.waitForRun(id, (run) => /starting on node silent/.test(run.statusMessage));
      await cluster.kubectl("taint", "node", "silent", "out-of-order:NoExecute");
      expect(await daemon.waitForRun(id)).toMatchObject(notCounted("start_error", /its node was lost/));
      await cluster.kubectl("delete", "node", "silent");
    });

    test("the cluster accepts the daemon's own manifests", async () => {
      const applied = await cluster.kubectl(
        "apply",
        "--dry-run=server",
        "-f",
        join(DEPLOY, "daemon.yaml"),
        "-n=adispatch",
      );
      expect(applied).toContain("deployment.apps/adispatchd created");
    });
  });

  test("an API server restart ends no run, and loses and repeats no output", async ({ project }) => {
    const script = `i=0; until [ -e go ]; do echo $((i += 1)); sleep 0.05; done; echo $i >last; touch finished`;
    const keys = { keep: ["last"], timeout: { idle_timeout: "3s" } };
    const daemon = await start(project, {
      w: { ...inPod(script, keys), max_concurrent: 3 },
      late: inPod("echo late"),
      doomed: inPod("echo ready | tee out.txt; sleep 600", { cancel_grace: "0s", keep: ["out.txt"] }),
    });
    const doomed = await daemon.startRun("doomed");
    await printed(daemon, doomed, "ready");
    const [ends, goesOn] = [await daemon.startRun("w"), await daemon.startRun("w")];
    for (const id of [ends, goesOn]) await printed(daemon, id, "3\n");
    let late;
    await cluster.outage(async () => {
      await daemon.post(`/runs/${doomed}/cancel`);
      const pastPatience = Date.now() + KILL_PATIENCE_MS + 1000;
      await open(ends);
      await until(() => existsSync(inWorkspace(ends, "finished")));
      late = await daemon.startRun("late");
      await daemon.waitForRun(late, (run) => /no answer from the cluster/.test(run.statusMessage));
      await until(() => Date.now() > pastPatience);
      expect(await daemon.get(`/runs/${doomed}`)).toMatchObject({
        status: "cancelling",
        statusMessage: expect.stringContaining("Waiting to stop it"),
      });
    });
    expect(await daemon.waitForRun(doomed)).toMatchObject({ finalStatus: "cancelled", kept: { files: 1 } });
    await daemon.waitForRun(ends);
    await open(goesOn);
    for (const id of [ends, goesOn, late])
      expect(await daemon.waitForRun(id)).toMatchObject({ finalStatus: "completed" });
    for (const id of [ends, goesOn]) {
      expect(await daemon.logOf(id)).toBe(lines(1, await daemon.get(`/runs/${id}/kept/last`)));
    }
    expect(await daemon.logOf(late)).toBe("late\n");
  });

  test("30 Jobs run at once on one watch, and all are removed", async ({ project }) => {
    const script = `echo "$ADISPATCH_RUN_ID"; until [ -e go ]; do sleep 1; done`;
    const daemon = await start(project, { w: { ...inPod(script), max_concurrent: 30 } });
    const ids = await Promise.all(Array.from({ length: 30 }, () => daemon.startRun("w")));
    for (const id of ids) await printed(daemon, id, id);
    const metrics = await cluster.request("/metrics");
    const watches = /^apiserver_longrunning_requests\{.*resource="pods",scope="namespace".*verb="WATCH".* (\d+)$/m;
    expect(watches.exec(metrics)[1]).toBe("1");
    for (const id of ids) await open(id);
    for (const id of ids) {
      expect(await daemon.waitForRun(id)).toMatchObject({ finalStatus: "completed" });
      expect(await daemon.logOf(id)).toBe(`${id}\n`);
    }
    expect(await cluster.kubectl("get", "jobs", "-o", "name")).toBe("");
  });
}
