import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";
import { readAt, withFile } from "../shared/local-files.ts";

/** Finds the file that a command names, or says in the user's terms why it cannot run. The system only says ENOENT. */
export function findCommand(command: string, searchPath: string, cwd: string): { path: string } | { problem: string } {
  const isPath = command.includes("/");
  const candidates = isPath ? [resolve(cwd, command)] : searchPath.split(":").map((dir) => resolve(cwd, dir, command));
  const path = candidates.find((candidate) => kindOf(candidate) === "program");
  if (path) {
    const problem = interpreterProblem(path, cwd);
    return problem ? { problem } : { path };
  }
  const present = candidates.find((candidate) => kindOf(candidate) !== "missing");
  if (present && kindOf(present) === "file") return { problem: `${present} is not executable; run chmod +x on it` };
  if (present && isPath) return { problem: `${present} is not a file` };
  const missing = isPath ? `${command} does not exist` : `command "${command}" was not found in PATH (${searchPath})`;
  return {
    problem: /\s/.test(command) ? `${missing}; a command is one program, and its arguments go in args` : missing,
  };
}

function kindOf(path: string): "program" | "file" | "other" | "missing" {
  let kind: "file" | "missing" = "missing";
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat?.isFile()) return stat ? "other" : "missing";
    kind = "file";
    accessSync(path, constants.X_OK);
    return "program";
  } catch {
    return kind;
  }
}

function interpreterProblem(path: string, cwd: string): string | null {
  let head: string;
  try {
    head = withFile(path, "r", (fd) => readAt(fd, 0, 256).toString());
  } catch {
    // A binary may be executable without being readable.
    return null;
  }
  if (head.startsWith("\ufeff#!")) return `${path} has a byte order mark before its #! line; save it without one`;
  if (/^#![^\n]*\r\n/.test(head)) return `${path} has Windows line endings (CRLF); save it with LF`;
  const interpreter = /^#![ \t]*(\S+)\s/.exec(head)?.[1];
  if (!interpreter || kindOf(resolve(cwd, interpreter)) === "program") return null;
  return `${path} names the interpreter ${interpreter}, which is missing or not executable`;
}
