// The files through which any executor talks to a job: context and tokens in, the result out.
import { existsSync, fstatSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../domain/errors.ts";
import type { IssuedSecret } from "../../domain/ports/credentials.ts";
import type { Job } from "../../domain/ports/executor.ts";
import { parseJson } from "../../domain/worker/json-text.ts";
import { type JsonDocument, MAX_RESULT_BYTES, parseResultText } from "../../domain/worker/result-file.ts";
import { CHECKPOINT } from "./checkpoint.ts";
import { type DataLayout, FILES } from "./data-layout.ts";
import * as files from "./local-files.ts";
import type { RunSecrets } from "./run-secrets.ts";

export const NO_DOCUMENT: JsonDocument = { content: null, error: null };

/** Returns the file's path. */
export function writeTokenFile(jobDir: string, { name, value }: IssuedSecret, mode?: number): string {
  const path = join(jobDir, FILES.tokens, name);
  files.makePrivateDir(join(jobDir, FILES.tokens));
  files.replaceFile(path, value, mode);
  return path;
}

/** For a job that reads its token files from the job's folder. */
export function renewSecret(layout: DataLayout, secrets: RunSecrets, job: Job, secret: IssuedSecret, mode?: number) {
  const dir = layout.jobDir(job);
  const hasFile = secret.delivery === "file" && existsSync(join(dir, FILES.tokens));
  // A renewal that comes after the job's end must not put a secret back on the disk.
  if (!hasFile && secrets.of(job).length === 0) return;
  secrets.record(job, [secret]);
  if (hasFile) writeTokenFile(dir, secret, mode);
}

export function loadContext(jobDir: string): JsonDocument {
  const text = files.readIfPresent(join(jobDir, FILES.context));
  if (text === undefined) return NO_DOCUMENT;
  const parsed = parseJson(text);
  if ("value" in parsed) return { content: parsed.value, error: null };
  return { content: null, error: `the context file ${parsed.problem()}` };
}

/** The result file, not yet redacted; once that is scrubbed, its redacted copy. */
export function loadResult(jobDir: string): JsonDocument {
  const path = join(jobDir, FILES.result);
  const stat = files.statOf(path);
  const saved = files.readIfPresent(join(jobDir, FILES.redactedResult));
  if (saved) return JSON.parse(saved) as JsonDocument;
  if (!stat) return NO_DOCUMENT;
  const refuse = (problem: string) => ({ content: null, error: `the result file ${problem}` });
  if (!stat.isFile()) return refuse("must be a regular file, not a symlink, folder or pipe");
  try {
    return files.withFile(path, files.READ_UNTRUSTED, (fd) => {
      const { size } = fstatSync(fd);
      if (size > MAX_RESULT_BYTES) return refuse(`has ${size} bytes; the limit is 1 MiB`);
      return parseResultText(files.readAt(fd, 0, size));
    });
  } catch (error) {
    return refuse(`cannot be read: ${messageOf(error)}`);
  }
}

/** The folder of the worker's last go: `steps/work-<n>` if it had more than one. */
export function lastWorkDir(runDir: string): string {
  const goes = files.namesIn(join(runDir, FILES.steps)).map((name) => Number(/^work-(\d+)$/.exec(name)?.[1] ?? 0));
  const last = Math.max(0, ...goes);
  return last > 0 ? join(runDir, FILES.steps, `work-${last}`) : runDir;
}

export async function releaseJobFiles(jobDir: string): Promise<void> {
  const names = files.namesIn(jobDir);
  for (const name of names) {
    if (name.startsWith(FILES.rawPrefix) && name !== CHECKPOINT) files.removeFile(join(jobDir, name));
  }
  // Last, because raw output without its checkpoint would be logged again.
  if (names.includes(CHECKPOINT)) files.removeFile(join(jobDir, CHECKPOINT));
  for (const name of [FILES.tokens, FILES.given, FILES.stdin]) {
    if (names.includes(name)) await files.removeTree(join(jobDir, name));
  }
}
