// What runs in a pod. The `worker` container runs the job. The `keeper` container records the job's output, and
// outlives it, so that the daemon can fetch what is left at any later time, also after an out-of-memory kill.
import { ISOLATED_WORKSPACE } from "../../domain/isolation.ts";
import { MAX_RESULT_BYTES } from "../../domain/worker/result-file.ts";
import { FILES } from "../shared/data-layout.ts";
import { COPY } from "../shared/segment-script.ts";

/** The pod's volumes, by name. Only the worker has `given`, the Secret, and only the keeper has `spool`. */
export const MOUNTS = {
  work: ISOLATED_WORKSPACE,
  state: "/adispatch/state",
  out: "/adispatch/out",
  pipes: "/adispatch/pipes",
  given: "/adispatch/given",
  spool: "/adispatch/spool",
} as const;

/** How long a pod waits for a daemon that is away. */
export const HOLD_SECONDS = 24 * 60 * 60;
export const RESULT_FILE = `${MOUNTS.out}/${FILES.result}`;
/** The last entry of an upload, so that one that was cut off does not start the job. */
export const UPLOADED = `${MOUNTS.spool}/uploaded`;

const { pipes, spool, given } = MOUNTS;
const MAKE_PIPES = `for name in stdout stderr; do mkfifo -m 666 ${pipes}/$name 2>/dev/null; done`;
const CHUNK_BYTES = 1024 * 1024;

/** The words in this file say how the job ended. */
const note = (word: string) => `echo ${word} >>${pipes}/notes`;
export const NOTE_NO_COMMAND = note("noexec");

const INTERRUPT = `${pipes}/interrupt`;
const GENTLE_SIGNAL = `$([ -e ${INTERRUPT} ] && echo INT || echo TERM)`;

/** Process -1 is everything in the container but its first process and the caller. */
export const signalScript = (signal: "SIGTERM" | "SIGKILL") =>
  `: >${pipes}/stop; kill -s ${signal === "SIGKILL" ? "KILL" : GENTLE_SIGNAL} -1; :`;

/** Kubernetes signals only a container's first process. */
export const PRE_STOP = `${note("disrupted")}; ${signalScript("SIGTERM")}`;

export const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** Opening the pipes blocks until the keeper reads them. The job runs in the foreground, where it can get SIGINT. */
export const workerScript = (limitSeconds: number | null, graceSeconds: number, stopsOnInterrupt = false) => {
  const watchdog = `(trap '' HUP INT QUIT TERM; sleep ${limitSeconds}
  [ -e ${pipes}/stop ] || { ${note("overdue")}; ${signalScript("SIGTERM")}; }
  sleep ${graceSeconds}; kill -s KILL -1) 3>&- 4>&- &`;
  return `[ $$ = 1 ] || { echo "the worker needs a process namespace of its own" >/dev/termination-log; exit 1; }
${stopsOnInterrupt ? `: >${INTERRUPT}` : ""}
${MAKE_PIPES}
exec 3>${pipes}/stdout 4>${pipes}/stderr
${limitSeconds === null ? "" : watchdog}
(exec <${given}/stdin >&3 2>&4 3>&- 4>&-; [ -e ${pipes}/stop ] && exit 143; . ${given}/start)
code=$?
${note("exit=$code")}
exit $code`;
};

/** `$0` is the spool. As a first process it ignores SIGTERM, so it stays for the grace period of a deleted pod. */
export const keeperScript = (awaitsUpload: boolean) => `${MAKE_PIPES}
${awaitsUpload ? "" : `: >${spool}/go`}
n=0; until [ -e ${spool}/go ]; do [ $((n += 1)) -lt ${HOLD_SECONDS * 5} ] || exit 1; sleep 0.2; done
exec 4>>${spool}/notes
${COPY}
copy stdout <${pipes}/stdout &
copy stderr <${pipes}/stderr &
wait
[ -f ${pipes}/notes ] && head -c 200 ${pipes}/notes >&4
read -r uptime rest </proc/uptime; echo "$uptime" >${spool}/ended
sleep ${HOLD_SECONDS}
exit 0`;

/** Ends the keeper's wait. Deleting its pod would take the whole grace period, which cannot be cut short later. */
export const DISMISS = "kill -s KILL -1";

export const UPLOAD = `[ -e ${spool}/go ] && exec cat >/dev/null
tar -xpof - -C / || exit
[ -e ${UPLOADED} ] || exit 130
: >${spool}/go`;

export const downloadScript = (folder: string) => `cd ${folder} || exit; chmod -R u+rX . 2>/dev/null; tar -cf - .`;

/** Frees a keeper whose worker died before it opened the pipes. */
export const CLOSE_PIPES = `: 1<>${pipes}/stdout 2<>${pipes}/stderr`;

/**
 * Answers each line "SEGMENT POSITION SEGMENT POSITION TRIES PAUSE" with the output that follows those places, as
 * "STREAM SEGMENT LENGTH" and the bytes, and then "more". It waits a while if there is none. Once all is sent and the
 * job has ended, the answer is "result KIND SIZE" with the file's bytes, and "ended UPTIME_THEN UPTIME_NOW NOTES".
 */
export const SERVE_OUTPUT = `cd ${spool} || exit
measure() { size=0; [ -s $1 ] && size=$(stat -c %s $1); }
send() {
  name=${FILES.rawPrefix}$1 n=$2 at=$3 whole=
  [ -e $name.$((n - 1)) ] && rm $name.$((n - 1))
  [ -e $name.$((n + 1)) ] && whole=1
  measure $name.$n
  if [ "$whole" ] && [ $size -le $at ]; then n=$((n + 1)) at=0; measure $name.$n; fi
  length=$((size - at > ${CHUNK_BYTES} ? ${CHUNK_BYTES} : size - at))
  [ $length -gt 0 ] || return
  echo $1 $n $length; tail -c +$((at + 1)) $name.$n 2>/dev/null | head -c $length; sent=1
}
while read -r a b c d tries pause; do
  while :; do
    ended= sent=
    [ -s ended ] && read -r ended <ended
    send stdout $a $b; send stderr $c $d
    [ -z "$sent$ended" ] && [ $((tries -= 1)) -ge 0 ] || break
    sleep $pause
  done
  if [ "$sent" ] || [ -z "$ended" ]; then echo more; continue; fi
  result=${RESULT_FILE}
  if [ -f $result ] && [ ! -L $result ] && [ -r $result ]; then
    measure $result; echo result file $size; [ $size -gt ${MAX_RESULT_BYTES} ] || head -c $size $result
  elif [ -e $result ] || [ -L $result ]; then echo result other 0; fi
  read -r uptime rest </proc/uptime; set -f; echo ended $ended $uptime $(cat notes)
done`;
