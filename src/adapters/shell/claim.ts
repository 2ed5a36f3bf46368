// A job's claim file is a list of lines that the wrapper and the daemon append to. Its first line decides, once and
// for all, whether the job runs: a wrapper that finds another's line there exits. Appending also works on a full disk,
// because the file's block exists already.
//
//   start <pid> <epoch ms> <log cap> <boot> <process start time>    a wrapper bids for the job
//   refused <problem>     the daemon will not start it
//   stop <signal>         the daemon is about to send this
//   skipped, noexec       the command was not run: it was stopped first, or exec failed
//   gap                   some output could not be written
//   exit <status>         the command ended, at the file's modification time
//
// Any other line is the shell's remark, such as "Killed", that the command died of a signal.
import { closeSync, fstatSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { Exit } from "../../domain/ports/executor.ts";
import { FILES } from "../shared/data-layout.ts";
import { makePrivateDir, PRIVATE_FILE, readAt } from "../shared/local-files.ts";
import { exitOf, STOPPED_FIRST } from "../shared/piped-script.ts";
import type { ProcessIdentity } from "./processes.ts";

const MAX_CLAIM_BYTES = 1024 * 1024;

export interface Start extends ProcessIdentity {
  startedAt: number;
  maxLogBytes: number;
}

export interface ClaimState {
  /** Whether the first line is written. */
  decided: boolean;
  start: Start | null;
  exit: Exit | null;
  stops: string[];
  lostOutput: boolean;
  changedAt: number;
  /** The job's folder was deleted; the open file still works. */
  unlinked: boolean;
}

export const startFacts = (startedAt: number, maxLogBytes: number, boot: string) =>
  `${startedAt} ${maxLogBytes} ${boot}`;

export class Claim {
  private readonly fd: number;
  /** The job's folder did not exist, so no earlier launch can have left a wrapper that is about to bid. */
  readonly isNew: boolean;

  constructor(jobDir: string) {
    this.isNew = makePrivateDir(jobDir) !== undefined;
    this.fd = openSync(join(jobDir, FILES.claim), "a+", PRIVATE_FILE);
  }

  /** Has no effect if the claim is decided already. */
  refuse(problem: string): void {
    writeSync(this.fd, `refused ${problem.replaceAll("\n", " ")}\n`);
  }

  noteStop(signal: string): void {
    writeSync(this.fd, `stop ${signal}\n`);
  }

  read(): ClaimState {
    const { size, mtimeMs, nlink } = fstatSync(this.fd);
    const lines = readAt(this.fd, 0, Math.min(size, MAX_CLAIM_BYTES)).toString().split("\n").slice(0, -1);
    const [first] = lines;
    const start = first ? parseStart(first) : null;
    // File times come from a coarser clock than ours.
    const changedAt = Math.max(Math.round(mtimeMs), start?.startedAt ?? 0);
    return {
      decided: first !== undefined,
      start,
      exit: first === undefined ? null : start ? exitOf(lines, changedAt) : refusalOf(first, changedAt),
      stops: lines.filter((line) => line.startsWith("stop ")).map((line) => line.slice("stop ".length)),
      lostOutput: lines.includes("gap"),
      changedAt,
      unlinked: nlink === 0,
    };
  }

  close(): void {
    closeSync(this.fd);
  }
}

function parseStart(line: string): Start | null {
  const [, pid, startedAt, maxLogBytes, boot = "", startTime = ""] =
    /^start (\d+) (\d+) (\S+) (\S+) (.*)/.exec(line) ?? [];
  // A signal for group 0 or 1 would reach the daemon, or everything.
  if (!(Number(pid) > 1)) return null;
  return { pid: Number(pid), startedAt: Number(startedAt), maxLogBytes: Number(maxLogBytes), boot, startTime };
}

function refusalOf(line: string, endedAt: number): Exit {
  if (line.startsWith("stop ")) return { kind: "not_started", problem: STOPPED_FIRST, endedAt };
  if (line.startsWith("refused ")) return { kind: "not_started", problem: line.slice("refused ".length), endedAt };
  return { kind: "lost", cause: "vanished", endedAt };
}
