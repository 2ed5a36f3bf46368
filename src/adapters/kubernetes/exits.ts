import type { Exit } from "../../domain/ports/executor.ts";
import type { JobRecord } from "./job-record.ts";
import type { PodView } from "./pod-view.ts";

const SIGNALS = new Map([
  [137, "SIGKILL"],
  [143, "SIGTERM"],
]);

export function disrupted(reason: string, { beganAt }: JobRecord): Exit {
  return { kind: "disrupted", reason, began: beganAt !== undefined, endedAt: Date.now() };
}

/** How a job ended, from its keeper's report. `null` until the pod's status has said what only it can say. */
export function exitOf(record: JobRecord, pod: Pick<PodView, "fault" | "workerEnd">): Exit | null {
  const { report, stop, collected, launch } = record;
  if (!report) return null;
  const { notes, endedAt } = report;
  const noted = notes.findLast((note) => /^exit=\d+$/.test(note));
  const code = noted === undefined ? pod.workerEnd?.code : Number(noted.slice("exit=".length));
  const wasDisrupted = notes.includes("disrupted") || noted === undefined;

  if (notes.includes("noexec")) {
    return { kind: "not_started", problem: `${launch?.command} is no program that its image can run`, endedAt };
  }
  if (notes.includes("overdue")) return { kind: "overdue", endedAt };
  if (code !== 0 && pod.workerEnd?.isOutOfMemory && !notes.includes("disrupted")) {
    return { kind: "out_of_memory", endedAt };
  }
  if (wasDisrupted && pod.fault) return disrupted(pod.fault, record);
  const isPlain = !wasDisrupted && (code === 0 || (stop && code === 143));
  if (!isPlain && stop !== "SIGKILL" && !pod.workerEnd && !pod.fault) return null;

  if (noted === undefined && pod.workerEnd?.message) {
    return { kind: "not_started", problem: pod.workerEnd.message.trim(), endedAt };
  }
  if (code === undefined) return { kind: "lost", cause: "vanished", endedAt };
  // A shell gives 128 + N for signal N, which a program may also exit with.
  const signal = stop && SIGNALS.get(code);
  if (signal) return { kind: "signalled", signal, endedAt };
  if (code === 0 && collected?.problem) return { kind: "uncollected", problem: collected.problem, endedAt };
  return { kind: "exited", code, endedAt };
}
