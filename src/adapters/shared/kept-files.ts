import { createWriteStream } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../domain/errors.ts";
import type { KeptReport } from "../../domain/records.ts";
import { NO_CARRY, type Redactor } from "../../domain/worker/redaction.ts";
import { codeOf, makePrivateDir, PRIVATE_FILE, READ_UNTRUSTED, removeFile } from "./local-files.ts";

const MAX_FILES = 10_000;
const MAX_SKIPS_LISTED = 100;

/** A glob as its path segments. */
type Pattern = (RegExp | "**")[];
type Skip = (path: string, reason: string) => void;

export async function keepFiles(
  { from, to }: { from: string; to: string },
  globs: string[],
  maxBytes: number,
  redactor: Redactor,
): Promise<KeptReport> {
  const report: KeptReport = { files: 0, totalBytes: 0, truncated: false, skipped: [] };
  const skip: Skip = (path, reason) => {
    if (report.skipped.length < MAX_SKIPS_LISTED) report.skipped.push(redactor.json({ path, reason }));
  };
  for await (const path of matchingFiles(from, "", globs.map(compile), skip)) {
    if (report.files === MAX_FILES) {
      skip(path, `over the limit of ${MAX_FILES} files, like any after it`);
      return { ...report, truncated: true };
    }
    const target = join(to, redactor.text(path));
    try {
      const size = await copyRedacted(join(from, path), target, maxBytes - report.totalBytes, redactor);
      if (size === null) {
        report.truncated = true;
        skip(path, `does not fit within keep_max_size (${maxBytes} bytes)`);
      } else {
        report.files += 1;
        report.totalBytes += size;
      }
    } catch (error) {
      skip(path, `could not be copied: ${messageOf(error)}`);
    }
  }
  return report;
}

/** Only `*`, `?` and `**` are special, so that `[id].tsx` and `(draft).md` name themselves. */
function compile(glob: string): Pattern {
  const segments = glob.split("/").filter((segment) => segment !== ".");
  if (segments.at(-1) === "**") segments.push("*");
  return segments.map((segment) => {
    if (segment === "**") return segment;
    const parts = segment.split(/\*+/).map((part) => part.split("?").map(RegExp.escape).join("."));
    return new RegExp(`^${parts.join(".*")}$`, "su");
  });
}

/** What is left of a pattern below `name`; an empty rest is a match. */
function advance(pattern: Pattern, name: string): Pattern[] {
  const [head, ...rest] = pattern;
  if (head === "**") return [pattern, ...advance(rest, name)];
  return head?.test(name) ? [rest] : [];
}

/** Enters only folders that a pattern can match in, and never a symlink. */
export async function* matchingFiles(
  root: string,
  dir: string,
  patterns: Pattern[],
  skip: Skip,
): AsyncGenerator<string> {
  const entries = await readdir(join(root, dir), { withFileTypes: true }).catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") skip(dir || ".", `could not be listed: ${messageOf(error)}`);
    return [];
  });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(dir, entry.name);
    const rests = patterns.flatMap((pattern) => advance(pattern, entry.name));
    const deeper = rests.filter((rest) => rest.length > 0);
    if (entry.isDirectory()) {
      if (deeper.length > 0) yield* matchingFiles(root, path, deeper, skip);
    } else if (deeper.length < rests.length) {
      if (entry.isFile()) yield path;
      else skip(path, entry.isSymbolicLink() ? "is a symlink" : "is not a regular file");
    }
  }
}

/** Returns the copy's size, or `null` if it does not fit in `room`. */
async function copyRedacted(source: string, target: string, room: number, redactor: Redactor): Promise<number | null> {
  const file = await open(source, READ_UNTRUSTED);
  try {
    if ((await file.stat()).size > room) return null;
    makePrivateDir(dirname(target));
    const copy = createWriteStream(target, { mode: PRIVATE_FILE, encoding: "latin1" });
    const redact = async function* (chunks: AsyncIterable<string>) {
      let carry = NO_CARRY;
      for await (const bytes of chunks) {
        const next = redactor.chunk(carry, bytes);
        carry = next.carry;
        yield next.output;
      }
      yield redactor.rest(carry);
    };
    await pipeline(file.createReadStream({ encoding: "latin1", end: room, autoClose: false }), redact, copy).catch(
      (error: unknown) => {
        removeFile(target);
        throw error;
      },
    );
    if (copy.bytesWritten <= room) return copy.bytesWritten;
    removeFile(target);
    return null;
  } finally {
    await file.close();
  }
}
