import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../shared/local-files.ts";

export function databasePath(dataDir: string): string {
  return join(dataDir, "adispatch.db");
}

/**
 * Creates an empty file that only its owner can read; false if the name is taken. An existing file is never opened,
 * because closing any descriptor of a file drops all of this process's locks on it.
 */
export function createPrivateFile(path: string): boolean {
  try {
    closeSync(openSync(path, "wx", 0o600));
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}
