// Checkout, setup, an agent, verify and delivery in pods. The pods have no route to the GitHub double.
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../e2e/on-github.ts";
import { API_KEY, coder, done, pullsOf } from "../e2e/with-agents.ts";
import { until } from "../support/project.ts";
import { type Cluster, GIT_IMAGE, NAMESPACE } from "./cluster.ts";

const SESSION = "11111111-1111-4111-8111-111111111111";
const LINES = [
  { type: "system", subtype: "init", session_id: SESSION, model: "fake" },
  { type: "result", subtype: "success", is_error: false, total_cost_usd: 0.1, structured_output: done() },
];

const CLAUDE = `#!/bin/sh -e
grep -q -e 'Paint it' -e 'one more'
[ -s .git/ready ]
[ ! -e $CLAUDE_CONFIG_DIR/turns ] || echo "$*" | grep -q -e --resume=${SESSION}
echo "url=$(git remote get-url origin)" | git credential fill | grep "^password=$(cat $ADISPATCH_GITHUB_TOKEN_FILE)$"
command -v gh >>$CLAUDE_CONFIG_DIR/turns
cp $CLAUDE_CONFIG_DIR/turns turns
git ls-files --error-unmatch turns >/dev/null 2>&1 || { git add turns; git commit -qm "By the agent"; }
${LINES.map((line) => `echo '${JSON.stringify(line)}'`).join("\n")}`;

export function toAPullRequest(cluster: Cluster) {
  test("an agent in a pod takes a labelled issue to a tested pull request", async ({ site, project }) => {
    const metadata = { name: "agent", namespace: NAMESPACE };
    await cluster.create({ apiVersion: "v1", kind: "ConfigMap", metadata, data: { claude: CLAUDE } });
    const worker = {
      name: "worker",
      env: [{ name: "PATH", value: "/agent:/bin" }],
      volumeMounts: [{ name: "agent", mountPath: "/agent" }],
    };
    const spec = {
      // The user of deploy/worker.Dockerfile, who does not own the volumes.
      securityContext: { runAsUser: 1000, runAsGroup: 1000 },
      volumes: [{ name: "agent", configMap: { name: "agent", defaultMode: 0o555 } }],
      containers: [worker],
    };
    const execute = {
      type: "kubernetes",
      image: GIT_IMAGE,
      pod: { spec },
      setup: "echo yes >.git/ready",
      verify: { run: "[ $(wc -l <turns) = 2 ] || { echo one more; exit 1; }", attempts: 2 },
    };
    site.github.addGit(site.app, join(project.dir, "remotes/app"));
    const issue = site.app.addIssue({ title: "Paint it", labels: ["code"] });
    Object.assign(project.env, { KUBECONFIG: cluster.kubeconfig, ANTHROPIC_API_KEY: API_KEY });
    const daemon = await site.start({ coder: coder(execute) });

    // Five pods, one after another.
    await until(async () => (await site.runsOn(issue))[0]?.active === false, "the run's end", 240_000);
    const run = await site.ended(issue);
    const log = (await daemon.logOf(run.id)) + (await daemon.logOf(run.id, "stderr"));
    expect(run, log).toMatchObject({ outcome: "success", step: { kind: "verify", round: 2 }, costUsd: 0.1 });
    expect(log.match(/password=.*/g)).toEqual(["password=[REDACTED]", "password=[REDACTED]"]);
    const { headRef } = pullsOf(site.app)[0].pull;
    expect(site.app.git.log(headRef)).toEqual(["Paint it", "By the agent"]);
    expect(site.app.git.read(headRef, "turns")).toMatch(/^(\/adispatch\/given\/.*bin\/gh\n){2}$/);
    expect(await cluster.list("jobs", `adispatch.run=${run.id}`)).toEqual([]);
  }, 300_000);
}
