import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Stream } from "../../domain/ports/executor.ts";
import type { RunOutput } from "../../domain/ports/run-files.ts";
import { wholeCharacters } from "../../domain/worker/redaction.ts";
import { type DataLayout, FILES, logFile, truncationMark, workerOf } from "./data-layout.ts";
import { lastWorkDir, loadContext, loadResult } from "./job-files.ts";
import { readAt, statOf, unlessMissing, withFile } from "./local-files.ts";
import type { RunSecrets } from "./run-secrets.ts";

const MAX_CHARACTER_BYTES = 4;

export function createRunOutput(layout: DataLayout, secrets: RunSecrets): RunOutput {
  return {
    async readLog(runId, stream, range) {
      const path = logFile(layout.logDir(workerOf(runId)), stream);
      const stat = statOf(path);
      const size = stat?.size ?? 0;
      const from = "tail" in range ? Math.max(0, size - range.tail) : Math.min(range.offset, size);
      const limit = Math.min("tail" in range ? range.tail : range.limit, size - from);
      const wanted = Math.min(limit + 2 * MAX_CHARACTER_BYTES, size - from);
      const bytes = unlessMissing(() => withFile(path, "r", (fd) => readAt(fd, from, wanted))) ?? Buffer.alloc(0);
      const [start, end] = onCharacters(bytes.toString("latin1"), limit, from > 0);
      const [offset, nextOffset] = [from + start, from + end];
      const data = bytes.toString("utf8", start, end);
      return {
        exists: stat !== undefined,
        offset,
        length: end - start,
        nextOffset,
        size,
        eof: nextOffset >= size,
        data,
      };
    },

    async logSizes(runId) {
      const dir = layout.logDir(workerOf(runId));
      const of = (stream: Stream) => ({
        size: statOf(logFile(dir, stream))?.size ?? 0,
        truncated: statOf(truncationMark(dir, stream)) !== undefined,
      });
      return { stdout: of("stdout"), stderr: of("stderr") };
    },

    async readDocument(runId, name) {
      const dir = layout.jobDir(workerOf(runId));
      const { content, error } = name === "result" ? loadResult(lastWorkDir(dir)) : loadContext(dir);
      return { content: secrets.redactor(runId).json(content), error };
    },

    listKept: (runId) => listFiles(layout.runFile(runId, FILES.kept), ""),

    async openKept(runId, path) {
      if (path.includes("\0") || path.split("/").some((part) => /^\.{0,2}$/.test(part))) return null;
      const file = join(layout.runFile(runId, FILES.kept), path);
      const stat = statOf(file);
      if (!stat?.isFile()) return null;
      // Opened only when read, so that a reply that is never sent leaks no descriptor.
      return {
        size: stat.size,
        body: { [Symbol.asyncIterator]: () => createReadStream(file)[Symbol.asyncIterator]() },
      };
    },
  };
}

/** The whole characters within the first `limit` bytes; at least one, so that a reader always gets on. */
function onCharacters(bytes: string, limit: number, midFile: boolean): [start: number, end: number] {
  const afterContinuation = (at: number) => at + (/^[\x80-\xbf]{0,3}/.exec(bytes.slice(at, at + 3))?.[0].length ?? 0);
  const start = midFile ? afterContinuation(0) : 0;
  if (limit === 0 || start === bytes.length) return [start, start];
  const end = limit >= bytes.length ? bytes.length : wholeCharacters(bytes.slice(0, limit));
  return [start, end > start ? end : afterContinuation(start + 1)];
}

async function listFiles(root: string, dir: string): Promise<{ path: string; size: number }[]> {
  if (!statOf(join(root, dir))?.isDirectory()) return [];
  const found = [];
  for (const name of (await readdir(join(root, dir))).sort()) {
    const path = join(dir, name);
    const stat = statOf(join(root, path));
    if (stat?.isFile()) found.push({ path, size: stat.size });
    else found.push(...(await listFiles(root, path)));
  }
  return found;
}
