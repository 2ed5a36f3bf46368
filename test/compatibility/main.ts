// Runs a config directory that was written for another adispatchd, unchanged, against the GitHub double, and checks
// what its own shell helpers print. Needs bash, curl and jq. Usage: npm run check:compatibility -- DIR
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { parse } from "yaml";
import { startGithubDouble } from "../support/github-double/index.ts";
import { pollOnce } from "../support/polling.ts";
import { Project } from "../support/project.ts";

const OWNER = "acme";
const given = process.argv[2] && resolve(process.env.INIT_CWD ?? ".", process.argv[2]);
if (!given || !statSync(join(given, "helpers.sh"), { throwIfNoEntry: false })) {
  console.error("Name a config directory that has a helpers.sh: npm run check:compatibility -- DIR");
  process.exit(2);
}

const project = new Project();
const github = await startGithubDouble();
try {
  copyConfig();
  await check();
} catch (error) {
  for (const daemon of project.daemons) console.error(daemon.logText());
  throw error;
} finally {
  await project.remove();
  await github.close();
}

function copyConfig() {
  for (const file of readdirSync(given, { recursive: true }) as string[]) {
    if (statSync(join(given, file)).isDirectory()) continue;
    const text = readFileSync(join(given, file), "utf8");
    // The helpers read the owner from a variable of that name.
    project.write({ [file]: file.endsWith(".yaml") ? text.replaceAll("ADISPATCH_TEST_OWNER", OWNER) : text });
  }
}

/** Gives the double the repositories and Apps that the config names, and an item for each way that a run can go. */
function populate() {
  const { sources } = parse(project.read("sources.yaml"));
  const [a, b] = [sources.test_a, sources.test_b].map(({ repository }) => github.addRepo(`${OWNER}/${repository}`));
  for (const [name, identity] of Object.entries<any>(parse(project.read("identities.yaml")).identities)) {
    const app = github.addApp(name, { appId: identity.app_id, installationId: identity.installation_id });
    project.env[identity.private_key_env] = app.privateKey;
  }
  project.env.GITHUB_API_URL = github.url;

  const toCode = (...labels: string[]) => a.addIssue({ labels: ["ready-for-coding", ...labels] });
  const items = {
    good: toCode(),
    failing: toCode("test:failure"),
    crashing: toCode("test:crash"),
    waiting: toCode("deps-test"),
    unsure: toCode("deps-test"),
    pull: a.addPull({ labels: ["ready-for-review"] }),
    commented: b.addIssue({ labels: ["ready-for-comment"] }),
    stuck: b.addIssue({ labels: ["needs-maintainer"] }),
    blocker: b.addIssue(),
  };
  items.waiting.blockBy(items.blocker);
  items.unsure.blockBy(github.addRepo(`${OWNER}/unseen`).addIssue());
  return items;
}

async function check() {
  const { good, failing, crashing, waiting, unsure, pull, commented, stuck, blocker } = populate();
  const validated = await project.cli("config", "validate");
  assert.equal(validated.code, 0, validated.stdout + validated.stderr);
  console.log("ok  config validate");
  const daemon = await project.start();
  await daemon.endedRuns({}, 5);
  // Its hook has put it back in line, and another try would change what the helpers print.
  assert(crashing.hasLabel("ready-for-coding"));
  crashing.removeLabel("ready-for-coding");

  /** The lines that a helper prints, split at tabs. Only helpers that call nothing but the daemon are used. */
  async function helper(name: "runs" | "run_of" | "diag" | "actions" | "events" | "view", ...args: unknown[]) {
    const env = { PATH: process.env.PATH, ADISPATCH_TEST_OWNER: OWNER, API: `${daemon.url}/api/v1` };
    const command = ["-o", "pipefail", "-c", '. ./helpers.sh && "$@"', "bash", name, ...args.map(String)];
    const { stdout } = await promisify(execFile)("bash", command, { env, cwd: project.configDir });
    return stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => line.split("\t"));
  }
  function same(what: string, actual: unknown, expected: unknown) {
    assert.deepEqual(actual, expected);
    console.log(`ok  ${what}`);
  }
  const runOn = async (key: string) => (await daemon.runs({ item: key }))[0];
  const keyOf = (issue) => `test_a:${issue.number}`;
  const { id } = await runOn(keyOf(good));

  same("run_of", [await helper("run_of", "test_a", good.number), await helper("run_of", "test_a", 99)], [[[id]], []]);

  const rowOf = async (issue, ...cells: string[]) => {
    const run = await runOn(keyOf(issue));
    return [run.id, keyOf(issue), ...cells, "succeeded", run.finalReason ?? ""];
  };
  const coded = (await helper("runs", "coder-test")).sort((x, y) => x[1].localeCompare(y[1]));
  same("runs", coded.slice(0, 2), [
    await rowOf(good, "completed", "success", "success"),
    await rowOf(failing, "completed", "failure", "failure"),
  ]);
  same("runs, after a crash", coded[2].slice(1, 6), [keyOf(crashing), "crashed", "technical_error", "-", "succeeded"]);
  same("runs, of a pull request", await helper("runs", "reviewer-test"), [
    await rowOf(pull, "completed", "success", "success"),
  ]);
  same(
    "labels on GitHub",
    [good, failing, pull, commented].map(({ labels }) => labels.at(-1)),
    ["ready-for-review", "needs-maintainer", "reviewed", "commented"],
  );
  same(
    "authors of comments",
    [good, pull, commented].map(({ comments }) => comments.map(({ author }) => author)),
    [["coder[bot]"], ["reviewer[bot]"], ["reviewer[bot]", "coder[bot]"]],
  );

  const actionIds = (await daemon.get(`/runs/${id}`)).actions.map((action) => String(action.id));
  same("actions", await helper("actions", id), [
    [actionIds[0], "on_start", "0", "source.update", "succeeded", "attempts=1", "-", ""],
    [actionIds[1], "on_success", "0", "source.update", "succeeded", "attempts=1", "-", ""],
    [actionIds[2], "on_success", "1", "source.comment", "succeeded", "attempts=1", String(good.comments[0].id), ""],
  ]);

  const events = (await helper("events", id)).map(([line]) => JSON.parse(line));
  const payloads = (type: string) => events.filter((event) => event.type === type).map(({ payload }) => payload);
  same(
    "events",
    [
      payloads("run.status").map(({ to }) => to),
      payloads("run.spawn").length,
      payloads("status").length,
      payloads("progress")[0].value,
    ],
    [["reserved", "starting", "running", "finalizing", "completed"], 1, 1, 100],
  );

  await pollOnce(daemon);
  const [[summary], ...candidates] = await helper("diag", "coder-test");
  const pushdown = JSON.stringify({ field: "labels", operator: "contains", value: "ready-for-coding" });
  same("diag", summary, `status=ok polled=2 error=null pushdown=${pushdown}`);
  same(
    "diag, its candidates",
    candidates.map(([key, decision, reason]) => [key, decision, reason !== ""]),
    [
      [keyOf(waiting), "filtered", true],
      [keyOf(unsure), "filter_unknown", true],
    ],
  );

  const repository = good.repo.fullName;
  same("view, of blockers", (await helper("view", "dependencies")).slice(1), [
    [repository, String(waiting.number), waiting.title, "ok", "1", "1", "true"],
    [repository, String(unsure.number), unsure.title, "unknown", "?", "?", "?"],
  ]);
  const { resultMessage } = await runOn(keyOf(failing));
  assert.match(resultMessage, new RegExp(`${repository}#${failing.number}$`));
  same("view, of two repositories", (await helper("view", "needs-maintainer")).slice(1).sort(), [
    [
      repository,
      String(failing.number),
      failing.title,
      "false",
      "coder-test",
      "completed",
      resultMessage,
      failing.updatedAt,
    ],
    [stuck.repo.fullName, String(stuck.number), stuck.title, "false", "null", "null", "null", stuck.updatedAt],
  ]);

  blocker.close();
  await pollOnce(daemon);
  await daemon.endedRuns({ item: keyOf(waiting) });
  same("an item starts once its blocker is closed", waiting.labels, ["deps-test", "ready-for-review"]);
}
