import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { makeDataDirectoryPrivate } from "../adapters/shared/private-directory.ts";
import { Refusal } from "../domain/errors.ts";
import { shortPath } from "./command-line.ts";
import type { Dirs } from "./local.ts";

/** The data directory, ready for files that the daemon must be able to read. */
export function ownDataDirectory({ configDir, dataDir }: Dirs): string {
  if (!existsSync(dataDir) && !existsSync(configDir)) {
    throw new Refusal("not_found", `There is no project in ${shortPath(configDir)}. Name yours with --config-dir.`);
  }
  makeDataDirectoryPrivate(dataDir);
  const { uid } = statSync(join(dataDir, "daemon.lock"), { throwIfNoEntry: false }) ?? statSync(dataDir);
  if (uid === process.getuid?.()) return dataDir;
  throw new Refusal(
    "data_dir_unusable",
    `${shortPath(dataDir)} belongs to the user with id ${uid}. Run this command as that user.`,
  );
}
