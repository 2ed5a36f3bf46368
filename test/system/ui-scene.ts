// A small team's daemon in the middle of its day, with one of everything that the UI shows.
import { until } from "../support/project.ts";

const event = (fields) => `echo '@@ADISPATCH_EVENT ${JSON.stringify(fields)}'`;
const result = (result, message) =>
  `echo '${JSON.stringify({ schema_version: 1, result, message })}' >"$ADISPATCH_RESULT_FILE"`;
const work = (message, value) => `${event({ type: "status", message })}; ${event({ type: "progress", value })}`;
const setStatus = (status) => [{ id: `mark-${status}`, type: "source.update", fields: { status } }];

export const script = (...lines) => `#!/bin/sh\n${lines.join("\n")}\n`;
export const item = (title, status, more = "") =>
  `---\ntitle: ${JSON.stringify(title)}\nstatus: ${status}\n${more}---\n`;
export const onStatus = (value) => ({
  trigger: { type: "source", source: "issues" },
  filter: { field: "status", operator: "equals", value },
});

const CODE = script(
  String.raw`printf '\033[1m$ npm test\033[0m\n\n'`,
  String.raw`for name in session router billing/invoices billing/refunds search export/csv export/pdf webhooks; do`,
  String.raw`  printf ' \033[32m✓\033[0m test/%s.test.ts \033[90m(%s tests)\033[0m\n' $name $(printf $name | wc -c)`,
  "done",
  `echo "A change for item $1" >change.diff`,
  "case $1 in",
  `  3) ${work("Running the test suite", 72)}; exec sleep 3600;;`,
  `  4) ${work("Reading src/export/csv.ts", 25)}; ${event({ type: "question", message: "Should the export include archived projects?" })}; exec sleep 3600;;`,
  String.raw`  5) printf '\033[31mError:\033[0m connect ECONNREFUSED db:5432\n    at migrate (src/db/migrate.ts:41:9)\n' >&2; exit 1;;`,
  `  *) ${result("success", "Opened a pull request with 4 changed files.")};;`,
  "esac",
);

const FILES = {
  "config.yaml": "# Settings for the whole daemon.\nscheduler:\n  polling_interval: 30s\n  max_concurrent: 6\n",
  "sources.yaml": { sources: { issues: { type: "files", path: "issues" } } },
  "issues/1.md": item("Add a login form", "ready", "labels: [feature]\n"),
  "issues/2.md": item("Retry failed webhooks", "ready", "labels: [bug, backend]\n"),
  "issues/3.md": item("Paginate the invoice list", "ready", "labels: [feature]\n"),
  "issues/4.md": item("Export projects as CSV", "ready", "labels: [feature]\n"),
  "issues/5.md": item("Migrate sessions to Postgres", "ready", "labels: [backend]\n"),
  "issues/6.md": item("Dark mode for the settings page", "draft"),
  "bin/code": CODE,
  "bin/review": script(
    `[ $1 = 2 ] && { ${work("Reviewing 4 changed files", 48)}; exec sleep 3600; }`,
    result("success", "Approved with one remark."),
  ),
  "bin/release": script(`echo "Releasing: $*"`, result("success", "Built version 2.4.1.")),
  "bin/announce": script(`[ -e "\${0%/*}/../chat-is-up" ] || { echo "The chat server answered 503." >&2; exit 1; }`),
  "bin/check": script(result("success", "All 14 checks passed.")),
  "workflows/coder.yaml": {
    id: "coder",
    name: "Coder",
    max_concurrent: 4,
    ...onStatus("ready"),
    retry: { max_technical_failures: 1 },
    execute: {
      type: "shell",
      command: "bin/code",
      args: ["{item.number}"],
      keep: ["change.diff"],
      timeout: { max_duration: "2h" },
    },
    on_start: setStatus("coding"),
    on_success: setStatus("review"),
    on_error: setStatus("ready"),
  },
  "workflows/reviewer.yaml": {
    id: "reviewer",
    name: "Reviewer",
    priority: 10,
    max_concurrent: 2,
    ...onStatus("review"),
    execute: { type: "shell", command: "bin/review", args: ["{item.number}"] },
    on_success: setStatus("done"),
  },
  "workflows/release.yaml": {
    id: "release",
    name: "Release",
    trigger: { type: "manual" },
    parameters: {
      bump: {
        type: "enum",
        values: ["patch", "minor", "major"],
        default: "patch",
        description: "Which part of the version to raise",
      },
      publish: { type: "boolean", default: false },
      note: { type: "string", default: "none" },
    },
    execute: {
      type: "shell",
      command: "bin/release",
      args: ["{parameters.bump}", "{parameters.publish}", "{parameters.note}"],
    },
    on_success: [{ id: "announce", type: "shell", command: "bin/announce", retry: { max_attempts: 1 } }],
  },
  "workflows/audit.yaml": {
    id: "audit",
    name: "Dependency audit",
    trigger: { type: "schedule", cron: "30 2 * * *", timezone: "Europe/Berlin" },
    execute: { type: "shell", command: "bin/check" },
  },
  "views/board.yaml": {
    id: "board",
    title: "Board",
    sources: ["issues"],
    filter: { field: "state", operator: "in", value: ["open", "closed"] },
    fields: Object.entries({
      number: "#",
      title: "Title",
      status: "Status",
      labels: "Labels",
      "run.last_workflow": "Last run",
    }).map(([field, label]) => ({ field, label })),
    sections: [
      { title: "In progress", filter: { field: "status", operator: "in", value: ["coding", "review"] } },
      { title: "Everything else", rest: true },
    ],
  },
};

/** Settles once three runs are at work, one item is done, one is blocked and a hook is halted. */
export async function startScene(project, ...flags) {
  const daemon = await project.write(FILES).start(...flags);
  const halted = await daemon.waitForRun(await daemon.startRun("release"));
  const [done] = await daemon.endedRuns({ workflow: "coder", item: "issues:1" });
  const [crashed] = await daemon.endedRuns({ item: "issues:5" });
  await daemon.endedRuns({ workflow: "reviewer" });
  const active = await until(async () => {
    const runs = await daemon.runs({ active: "true" });
    return runs.length === 3 && runs.every((run) => run.progress) && runs;
  });
  return { daemon, halted, done, crashed, running: active.find((run) => run.sourceItemKey === "issues:3") };
}
