import { chmodSync, mkdirSync, statSync } from "node:fs";
import { messageOf, Refusal } from "../../domain/errors.ts";

const STICKY = 0o1000;

/** Creates the data directory, or closes an existing one to other users. Whoever can write to it can log in. */
export function makeDataDirectoryPrivate(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    const { mode } = statSync(dataDir);
    if ((mode & 0o077) === 0) return;
    // Such as /tmp, which root could close to everyone else.
    if (mode & STICKY) throw new Error("it is shared by all users");
    chmodSync(dataDir, 0o700);
  } catch (error) {
    throw new Refusal(
      "data_dir_unusable",
      `Cannot make ${dataDir} private: ${messageOf(error)}. The data directory must be a folder that this user owns, such as a new one inside it.`,
    );
  }
}
