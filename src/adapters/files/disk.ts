import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync, type Stats } from "node:fs";
import { messageOf, SourceError } from "../../domain/errors.ts";
import { codeOf } from "../shared/local-files.ts";
import { FileProblem, lineAt } from "./front-matter.ts";
import { itemIdOf } from "./values.ts";

export const MAX_FILE_BYTES = 1024 * 1024;

/** The item that a file of this name holds, if any. */
export function idOfName(name: string): string | undefined {
  return itemIdOf(/^(\d+)(?:-.*)?\.md$/is.exec(name)?.[1] ?? "");
}

export function statOf(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

/** Differs whenever the file has changed, unless both changes fell into one tick of the file system's clock. */
export function signatureOf(stats: Stats): string {
  return `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

export function readText(path: string, stats: Stats): string {
  if (stats.isSymbolicLink()) throw new FileProblem(1, "This is a symbolic link. Put the file itself here.");
  if (!stats.isFile()) throw new FileProblem(1, "This is not a regular file. Rename or remove it.");
  if (stats.size > MAX_FILE_BYTES)
    throw new FileProblem(1, "The file is larger than 1 MiB. Move some of its text out.");
  const bytes = readFileSync(path);
  const text = bytes.toString();
  if (!isUtf8(bytes))
    throw new FileProblem(lineAt(text, text.indexOf("\ufffd")), "The text is not UTF-8. Save it as UTF-8.");
  return text;
}

/** Trouble with the disk is an outage, so that it is never held against the item. */
export function sourceErrorOf(error: unknown, path: string, access: "read" | "write"): SourceError {
  if (error instanceof SourceError) return error;
  if (error instanceof FileProblem) return new SourceError("invalid", `${path}:${error.line}: ${error.message}`);
  const code = codeOf(error);
  if (code === "EACCES" || code === "EPERM") {
    const message = `${path}:1: The daemon's user may not ${access} here. Check the file's and the folder's permissions.`;
    return new SourceError(access === "read" ? "invalid" : "forbidden", message);
  }
  return new SourceError(code ? "outage" : "invalid", `${path}:1: Cannot ${access} the file: ${messageOf(error)}`);
}
