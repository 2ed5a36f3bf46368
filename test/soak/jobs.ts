// What the soak's workers do, and what each of them must have left behind.
import { basics, comment, item, note, onLabel, relabel, result, sh, workflows } from "../e2e/workshop.ts";

export interface Job {
  number: number;
  ending: keyof typeof ENDINGS;
  lines: number;
  /** Seconds between the two halves of its output. */
  pause: number;
}

export const ENDINGS = {
  plain: { code: "exit 0", status: "completed", reason: "exit code 0, no result file", hook: "on_success" },
  success: {
    code: result({ result: "success" }),
    status: "completed",
    reason: "exit code 0, result success",
    hook: "on_success",
  },
  failure: {
    code: result({ result: "failure" }),
    status: "completed",
    reason: "exit code 0, result failure",
    hook: "on_failure",
  },
  exit7: { code: "exit 7", status: "crashed", reason: "exit code 7", hook: "on_error" },
  killed: { code: "kill -KILL $$", status: "crashed", reason: "terminated by signal SIGKILL", hook: "on_error" },
};

const EVENT = '@@ADISPATCH_EVENT {"type":"half"}';

const WORKER = `set -- $1
${note("workers", "$ADISPATCH_SOURCE_ITEM_ID")}
half() { awk -v n="$2" -v tag="$ADISPATCH_SOURCE_ITEM_ID $1" 'BEGIN { for (i = 1; i <= n; i++) print tag, i }'; echo '${EVENT}'; }
half first "$2"; echo one >/dev/stderr
sleep "$3"
half second "$2"; printf two >&2
case $1 in
${Object.entries(ENDINGS)
  .map(([name, { code }]) => `${name}) ${code};;`)
  .join("\n")}
esac`;

export function outputOf({ number, lines }: Job) {
  const half = (name: string) => Array.from({ length: lines }, (_, at) => `${number} ${name} ${at + 1}\n`).join("");
  return { stdout: `${half("first")}${EVENT}\n${half("second")}${EVENT}\n`, stderr: "one\ntwo" };
}

export const fileOf = ({ number, ending, lines, pause }: Job) => ({
  [`items/${number}.md`]: item({ title: `${ending} ${lines} ${pause}`, labels: ["ready"] }),
});

const closing = (hook: string) => [
  sh(`${note("scripts", `$ADISPATCH_SOURCE_ITEM_ID ${hook}`)}; sleep 0.05`),
  comment(`${hook} {run.id}`),
  relabel({ add: ["done"], remove: ["working"] }),
];

export const CONFIG = {
  ...basics(),
  ...workflows({
    work: {
      ...onLabel("ready"),
      max_concurrent: 99,
      execute: sh(WORKER, "{item.title}"),
      on_start: [relabel({ add: ["working"], remove: ["ready"] }), comment("on_start {run.id}")],
      on_success: closing("on_success"),
      on_failure: closing("on_failure"),
      on_error: closing("on_error"),
    },
    tick: { trigger: { type: "schedule", cron: "* * * * * *" }, execute: sh(note("ticks")) },
  }),
};
