import type { Executor } from "../../domain/ports/executor.ts";
import { interpretResult } from "../../domain/worker/result-file.ts";
import type { DataLayout } from "./data-layout.ts";
import { loadResult, NO_DOCUMENT } from "./job-files.ts";
import { outputTail } from "./log-share.ts";
import type { RunSecrets } from "./run-secrets.ts";

/** The part of an executor that only reads a job's folder. */
export function jobReading(
  layout: DataLayout,
  secrets: RunSecrets,
): Pick<Executor, "readResult" | "outputTail" | "secrets"> {
  return {
    async readResult(job) {
      const document = loadResult(layout.jobDir(job));
      return document === NO_DOCUMENT ? { kind: "absent" } : interpretResult(document, secrets.redactor(job.runId));
    },
    outputTail: async (job, maxBytes) => outputTail(layout, job, maxBytes),
    secrets: async (job) => secrets.of(job),
  };
}
