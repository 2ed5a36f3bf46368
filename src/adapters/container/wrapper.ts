// What runs in the container, around the job. It writes the output to a mounted folder, so nothing has to be attached.
import { posix } from "node:path";
import type { LaunchPlan } from "../../domain/ports/executor.ts";
import { FILES } from "../shared/data-layout.ts";
import { piped, SIGNALS } from "../shared/piped-script.ts";
import { COPY, MAX_BACKLOG_BYTES } from "../shared/segment-script.ts";

const inside = (name: string) => posix.join("/adispatch", name);

export const INSIDE = {
  context: inside(FILES.context),
  tokens: inside(FILES.tokens),
  given: inside(FILES.given),
  stdin: inside(FILES.stdin),
  state: inside(FILES.ownState),
  out: inside("out"),
  spool: inside("spool"),
};

/** In the spool: the lines that `piped` and `copy` report, and a mark for a job that the wrapper itself timed out. */
export const STATUS = "status";
export const OVERDUE = "overdue";

export const SHELL = "/bin/sh";
const TOOLS = ["dd", "sleep", "touch", "wc"];
const OWN_PATH = "PATH=/usr/bin:/bin:$PATH";
/** Exits with 0 in an image that can run the wrapper. */
export const PROBE = `${OWN_PATH}; ${TOOLS.map((tool) => `command -v ${tool}`).join(" && ")} || exit 127`;

/** Lets a running daemon act first. */
const WATCHDOG_DELAY_S = 5;

/**
 * The arguments for the shell. Process -1 is everything in the container but the init and the caller. The job runs in
 * the background, because only a shell that is in `wait` can pass the engine's SIGTERM on. Creating the status file
 * is what keeps a container that is started twice from running the job twice.
 */
export function wrap(argv: string[], plan: LaunchPlan, hasPrograms: boolean): string[] {
  const { stdin, limits, maxLogBytes, stopsOnInterrupt } = plan;
  const copy = (stream: string) => `{ ${OWN_PATH}; copy ${stream} ${Math.max(maxLogBytes, MAX_BACKLOG_BYTES)}; }`;
  const run = `[ -e "$0/stopped" ] && { echo skipped >&4; exit; }
    trap 'echo noexec >>"$0/${STATUS}"' EXIT
    ${hasPrograms ? `PATH=${INSIDE.given}/bin:$PATH` : ""}
    exec "$@" <${stdin ? INSIDE.stdin : "/dev/null"} 4>&-`;
  const script = `(set -C; : >"$0/${STATUS}") || exit
exec 4>>"$0/${STATUS}"
trap '' ${SIGNALS}
${COPY}
${watchdog(limits)}
trap 'true >"$0/stopped"; kill -s ${stopsOnInterrupt ? "INT" : "TERM"} -1' TERM
( trap '' ${SIGNALS}${piped(run, copy("stderr"), copy("stdout"), "-1")}
) &
while kill -s 0 $! 2>/dev/null; do wait $!; done`;
  return ["-c", script, INSIDE.spool, ...argv];
}

/** Keeps the time limit while no daemon runs. */
function watchdog(limits: LaunchPlan["limits"]): string {
  if (limits?.maxDurationMs == null) return "";
  const seconds = (ms: number) => Math.ceil(ms / 1000);
  return `( ${OWN_PATH}; sleep ${seconds(limits.maxDurationMs) + WATCHDOG_DELAY_S} || exit
  [ -e "$0/stopped" ] || { true >"$0/${OVERDUE}"; kill -s TERM $$; }
  sleep ${seconds(limits.graceMs)} && kill -s KILL -1 ) &`;
}
