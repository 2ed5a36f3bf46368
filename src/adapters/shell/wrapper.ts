import { FILES } from "../shared/data-layout.ts";
import { piped, SIGNALS } from "../shared/piped-script.ts";
import { COPY } from "../shared/segment-script.ts";
import { type Command, handOver } from "./environment.ts";

/**
 * The script that stands between the daemon and a job, as the leader of its process group. `$0` is the job's folder,
 * `$1` the facts for the claim, and the rest the command. claim.ts describes the lines that it writes.
 *
 * Its parts ignore the signals meant for the job. One that came before the job could get it is found in the claim.
 */
const script = (readStartTime: string, setEnvironment: string) => `
trap '' ${SIGNALS}
${readStartTime}
mine="start $$ $1 $started"; shift
exec 4>>"$0/${FILES.claim}" 5<"$0/${FILES.claim}"
echo "$mine" >&4 && read -r line <&5 && [ "$line" = "$mine" ] || exit
${COPY}
${piped(
  `while read -r line <&5; do case $line in stop*) echo skipped >&4; exit; esac; done
    trap 'echo noexec >>"$0/${FILES.claim}"' EXIT
    ${setEnvironment}
    exec "$@" 4>&- 5<&-`,
  "copy stderr",
  "copy stdout",
)}`;

/** The arguments and environment for `sh`. `readStartTime` is shell code that sets `$started`. */
export function wrapJob(command: Command, jobDir: string, facts: string, readStartTime: string) {
  const { setEnvironment, argv, env } = handOver(command);
  return { args: ["-c", script(readStartTime, setEnvironment), jobDir, facts, ...argv], env };
}

/**
 * For a short script whose output the daemon reads itself. Node's pipes are sockets, on which `> /dev/stderr` fails, so
 * real ones go in between. The `exit` line, and the shell's remark on a signal, come on descriptor 4.
 */
export function wrapScript(command: Command) {
  const { setEnvironment, argv, env } = handOver(command);
  const run = `${setEnvironment}; exec "$@" 4>&-`;
  return { args: ["-c", `trap '' ${SIGNALS}${piped(run, "exec cat >&2", "exec cat")}`, "script", ...argv], env };
}
