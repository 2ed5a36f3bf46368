// How a shell runs a job's command and reports its end, on this machine or in a container.
import { constants } from "node:os";
import type { Exit } from "../../domain/ports/executor.ts";

/** The shell's own parts ignore these, which are meant for the job. */
export const SIGNALS = "HUP INT QUIT TERM USR1 USR2 ALRM";
export const STOPPED_FIRST = "it was stopped before it began";
/** How long processes that outlive the command may hold its output open. */
export const LINGER_MS = 2000;

/**
 * Runs a command with a pipe on each stream and reports its status on descriptor 4. What outlives the command gets
 * SIGTERM; once the pipes are empty `everyone` gets SIGKILL. Within a pipeline bash makes no remark on a signal, so
 * there a status above 128 is always taken for one.
 */
export const piped = (run: string, readStderr: string, readStdout: string, everyone = "0") => `
{ {
  ( trap - ${SIGNALS}
    ${run}
  ) >&3 2>&6 3>&- 6>&-
  echo "\${BASH_VERSION:+perhaps a signal
}exit $?" >&4
  kill -s TERM ${everyone}
} 6>&1 2>&4 | ${readStderr}; } 3>&1 | ${readStdout}
kill -s KILL ${everyone}`;

/** The signal that a shell's exit status may stand for. */
export const signalOf = (code: number) =>
  Object.entries(constants.signals).find(([, number]) => number === code - 128)?.[0];

/** Reads what was reported on descriptor 4. A line of no known form is the shell's remark, such as "Killed". */
export function exitOf(lines: string[], endedAt: number): Exit | null {
  const at = lines.findIndex((line) => /^exit \d+$/.test(line));
  if (at === -1) return null;
  const code = Number(lines[at]?.slice("exit ".length));
  if (lines.includes("skipped")) return { kind: "not_started", problem: STOPPED_FIRST, endedAt };
  if (lines.includes("noexec") && (code === 126 || code === 127)) {
    return {
      kind: "not_started",
      problem: "the system could not execute the command; its stderr log says why",
      endedAt,
    };
  }
  const signal = signalOf(code);
  const remarked = lines.slice(0, at).some((line) => !/^(start |stop |refused |gap$|noexec$)/.test(line));
  return signal && remarked ? { kind: "signalled", signal, endedAt } : { kind: "exited", code, endedAt };
}
