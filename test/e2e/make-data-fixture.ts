// npm run fixture:data: writes test/fixtures/data-v<format>, as a daemon leaves it that is killed with runs in many
// states. stored-data.test.ts says what must become of each. The folder of a released format is never made again.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MIGRATIONS } from "../../src/adapters/store/schema.ts";
import buildOnce from "../support/build.ts";
import { Project, until } from "../support/project.ts";
import { FIXTURES, relocate, STAND_IN } from "./stored-format.ts";
import { basics, comment, filesBelow, isAlive, item, note, onLabel, open, result, sh } from "./workshop.ts";
import { untilNoted, waitAt, workflows } from "./workshop.ts";

const meanwhile = `${note("up")}; ${waitAt("daemon-is-dead")}`;
const forever = `trap '' TERM; ${note("up")}; exec sleep 600`;
const needsRepair = sh('[ -e "$HOME/repaired" ]');

const CASES = {
  finished: { execute: sh(`echo before; ${meanwhile}; echo after; ${result({ result: "failure" })}`) },
  lost: { execute: sh(forever) },
  cancelling: { execute: { ...sh(forever), cancel_grace: "1h" } },
  starting: { execute: sh("true"), on_start: [sh(meanwhile)] },
  finalizing: { execute: sh("true"), on_success: [sh(meanwhile), comment("on_success")] },
  retrying: { execute: sh("true"), on_success: [{ ...needsRepair, retry: { delay: "1h" } }, comment("on_success")] },
  halted: { execute: sh("true"), on_success: [{ ...needsRepair, retry: { max_attempts: 1 } }, comment("on_success")] },
  blocked: { execute: sh("exit 1"), retry: { max_technical_failures: 1 } },
  handled: { execute: sh("true") },
};
const names = Object.keys(CASES);
const hooks = Object.fromEntries(
  ["on_success", "on_failure", "on_crash", "on_cancel"].map((it) => [it, [comment(it)]]),
);

const removeBuild = buildOnce({ config: {} });
const project = new Project();
try {
  // The daemon lives in the past, so that its deadlines are over wherever and whenever the result is opened.
  const clock = join(project.dir, "clock.cjs");
  writeFileSync(clock, `const { now } = Date; Date.now = () => now() - ${Date.now() - Date.UTC(2024, 5, 1)};`);
  project.env.NODE_OPTIONS = `--require ${clock}`;
  project.write({
    ...basics({ retention: { completed_runs: "never", failed_runs: "never" } }),
    ...Object.fromEntries(names.map((name, at) => [`items/${at + 1}.md`, item({ labels: [name] })])),
    ...workflows(Object.fromEntries(names.map((name) => [name, { ...onLabel(name), ...hooks, ...CASES[name] }]))),
    ...workflows({
      yearly: { trigger: { type: "schedule", cron: "0 0 1 1 *", catch_up: "latest" }, execute: sh("true") },
    }),
  });

  const daemon = await project.start();
  const runOf = async (workflow: string) => (await daemon.runs({ workflow }))[0].id;
  await untilNoted(project, "up", 5);
  await daemon.endedRuns({}, 3);
  await daemon.waitForRun(await runOf("retrying"), (run) => run.actions[0]?.lastError);
  await daemon.waitForRun(await runOf("finished"), (run) => run.logs.stdout.size > 0);
  await daemon.post(`/runs/${await runOf("cancelling")}/cancel`, { reason: "no longer needed" });
  await daemon.patch("/workflows/handled/runtime", { priority: 3 });
  await daemon.kill("SIGKILL");

  const claims = filesBelow(project.dataDir).flatMap(({ path }) => (path.endsWith("/claim") ? [path] : []));
  const wrappers = claims.map((path) => readFileSync(path, "utf8").split(" ")[1]);
  open(project, "daemon-is-dead");
  await until(() => wrappers.filter(isAlive).length === 2, "all but the two endless workers to end");
  for (const pid of wrappers.filter(isAlive)) process.kill(-pid, "SIGKILL");
  await until(() => !wrappers.some(isAlive));
  for (const path of claims) {
    writeFileSync(path, readFileSync(path, "utf8").replace(/^(start \S+ \S+ \S+) .*/, "$1 earlier-boot 1"));
  }
  for (const { path } of filesBelow(project.dataDir)) if (/\/daemon\.[\w.-]+$/.test(path)) rmSync(path);

  const target = join(FIXTURES, `data-v${MIGRATIONS.length}`);
  rmSync(target, { recursive: true, force: true });
  relocate(project.dir, target, project.dir, STAND_IN);
  const leak = filesBelow(target).find(({ path }) => readFileSync(path).includes(project.dir));
  if (leak) throw new Error(`${leak.path} still names the folder that it was made in.`);
  console.log(`Wrote test/fixtures/data-v${MIGRATIONS.length}.`);
} finally {
  await project.remove();
  removeBuild();
}
