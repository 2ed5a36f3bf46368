import { type FSWatcher, statSync, watch } from "node:fs";
import { basename } from "node:path";
import { codeOf } from "../shared/local-files.ts";

/** A watch follows a folder that is moved away, and hears nothing when a parent or a link to it is replaced. */
const CHECK_EVERY_MS = 500;

export interface FolderWatch {
  /** Whether changes are being reported right now. */
  isLive(): boolean;
  stop(): void;
}

/** Watches whichever folder is at `path`. `replaced` means that changes may have gone unreported. */
export function watchFolder(
  path: string,
  on: { touched(name: string): void; replaced(): void; failed(error: unknown): void },
): FolderWatch {
  let watcher: FSWatcher | null = null;
  let watched: string | null = null;

  function stopWatching(): void {
    watcher?.close();
    watcher = watched = null;
  }

  function attach(): boolean {
    try {
      const { dev, ino } = statSync(path);
      if (watched === `${dev} ${ino}`) return false;
      stopWatching();
      watcher = watch(path, { persistent: false }, heard).on("error", stopWatching);
      watched = `${dev} ${ino}`;
      return true;
    } catch (error) {
      stopWatching();
      if (codeOf(error) !== "ENOENT") on.failed(error);
      return false;
    }
  }

  function check(): void {
    if (attach()) on.replaced();
  }

  function heard(_: string, name: string | null): void {
    if (name !== null && name !== basename(path)) return on.touched(name);
    // The folder itself was moved or deleted. A new one may well have the same inode number.
    stopWatching();
    check();
  }

  attach();
  const timer = setInterval(check, CHECK_EVERY_MS).unref();
  return {
    isLive: () => watcher !== null,
    stop() {
      clearInterval(timer);
      stopWatching();
    },
  };
}
