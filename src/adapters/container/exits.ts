import { uptime } from "node:os";
import { join } from "node:path";
import type { Exit } from "../../domain/ports/executor.ts";
import { readUntrusted, statOf } from "../shared/local-files.ts";
import { exitOf, signalOf } from "../shared/piped-script.ts";
import { lastWriteAt } from "../shared/segments.ts";
import type { ContainerJob, Launch } from "./container-job.ts";
import type { ContainerState } from "./engine.ts";
import { OVERDUE, STATUS } from "./wrapper.ts";

const MAX_STATUS_BYTES = 4096;

/** What the wrapper has reported so far; `null` if it has not begun. */
export function readStatus({ spoolDir }: ContainerJob): { exit: Exit | null; lines: string[] } | null {
  const path = join(spoolDir, STATUS);
  const stat = statOf(path);
  if (!stat) return null;
  const lines = readUntrusted(path, 0, MAX_STATUS_BYTES).toString().split("\n").slice(0, -1);
  return { exit: exitOf(lines, Math.min(Math.round(stat.mtimeMs), Date.now())), lines };
}

/** How the job ended, once its container has. */
export async function exitOfContainer(container: ContainerJob, launch: Launch, state: ContainerState): Promise<Exit> {
  const { stop, startedAt } = container.fence();
  const status = launch.wrapped ? readStatus(container) : null;
  const bootedAt = Date.now() - uptime() * 1000;
  const wasRebooted = startedAt < bootedAt;
  // An engine dates what a reboot ended to when it noticed.
  const hasCode = state.endedAt > 0 && !(wasRebooted && state.endedAt > bootedAt);
  const reported = status?.exit;
  const lastSignOfLife = Math.max(startedAt, lastWriteAt(container.spoolDir));
  const endedAt = reported?.endedAt ?? (hasCode ? state.endedAt : wasRebooted ? lastSignOfLife : Date.now());
  const code = reported?.kind === "exited" ? reported.code : reported || !hasCode ? null : state.exitCode;

  if (launch.wrapped && statOf(join(container.spoolDir, OVERDUE))) return { kind: "overdue", endedAt };
  if (state.outOfMemory && code !== 0 && stop !== "SIGKILL") return { kind: "out_of_memory", endedAt };
  if (reported?.kind === "not_started" && status?.lines.includes("noexec")) {
    return { ...reported, problem: `${launch.command} is not in the image, or is not executable` };
  }
  if (reported) return reported;
  if (code === null) {
    if (stop === "SIGKILL") return { kind: "signalled", signal: stop, endedAt };
    return { kind: "lost", cause: wasRebooted ? "reboot" : "vanished", endedAt };
  }
  const signal = signalOf(code);
  if (signal) return { kind: "signalled", signal, endedAt };
  if (!launch.wrapped) return { kind: "exited", code, endedAt };
  // The wrapper's own exit code says nothing about the job.
  if (status) return { kind: "lost", cause: "vanished", endedAt };
  const { stderr } = await container.engine.call(["logs", "--tail", "5", container.name]);
  return { kind: "not_started", problem: `the image's shell failed: ${stderr.trim().slice(-500)}`, endedAt };
}
