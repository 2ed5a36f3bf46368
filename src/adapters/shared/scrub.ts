import { join } from "node:path";
import type { Redactor } from "../../domain/worker/redaction.ts";
import { type DataLayout, FILES, workerOf } from "./data-layout.ts";
import { loadContext, loadResult } from "./job-files.ts";
import { namesIn, removeFile, removeTree, replaceFile } from "./local-files.ts";
import type { RunSecrets } from "./run-secrets.ts";

/** Everything else goes, because a job may leave anything beside its result file, such as a half-written copy. */
const STAYS = new Set<string>([
  FILES.context,
  FILES.redactedResult,
  FILES.claim,
  FILES.issued,
  FILES.kept,
  FILES.actions,
  FILES.steps,
]);

export async function scrubRun(layout: DataLayout, secrets: RunSecrets, runId: string): Promise<void> {
  const runDir = layout.jobDir(workerOf(runId));
  const redactor = secrets.redactor(runId);
  const names = await scrubJob(runDir, redactor);
  const below = (dir: string) => namesIn(dir).map((name) => join(dir, name));
  if (names.includes(FILES.steps)) {
    for (const step of below(join(runDir, FILES.steps))) await scrubJob(step, redactor);
  }
  if (names.includes(FILES.actions)) {
    for (const attempt of below(join(runDir, FILES.actions)).flatMap(below)) await scrubJob(attempt, redactor);
  }
  // Last, so that a scrub that was cut off still knows what to look for when it is repeated.
  if (names.includes(FILES.issued)) removeFile(join(runDir, FILES.issued));
}

async function scrubJob(dir: string, redactor: Redactor): Promise<string[]> {
  const names = namesIn(dir);
  if (names.includes(FILES.result)) {
    const { content, error } = loadResult(dir);
    replaceFile(join(dir, FILES.redactedResult), JSON.stringify({ content: redactor.json(content), error }));
  }
  // An issue's text or a parameter may happen to hold a secret.
  if (!redactor.isEmpty) {
    const { content } = loadContext(dir);
    const redacted = JSON.stringify(redactor.json(content));
    if (redacted !== JSON.stringify(content)) replaceFile(join(dir, FILES.context), redacted);
  }
  for (const name of names) if (!STAYS.has(name)) await removeTree(join(dir, name));
  return names;
}
