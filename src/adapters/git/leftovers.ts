// Where checkouts put things other than the workspace, so that retention finds them again.
import { basename, dirname, join } from "node:path";
import { asidePath } from "../../domain/ports/checkouts.ts";
import { namesIn, removeTree, statOf } from "../shared/local-files.ts";
import type { InTurn } from "../shared/turns.ts";
import { fileNameFor } from "./names.ts";

const mirrorsIn = (dataDir: string) => join(dataDir, "mirrors");

export const mirrorOf = (dataDir: string, url: string) => join(mirrorsIn(dataDir), `${fileNameFor(url)}.git`);

/** Where the checkout for `path` is built. */
export const partialOf = (path: string) => join(dirname(path), `.partial-${fileNameFor(basename(path))}`);

/** For what run `runId` found at `path` that was no run's checkout. */
export const foreignPath = (path: string, runId: string) => asidePath(path, `before-${runId}`);

/** Of the names `first`, `first-2`, `first-3` and so on. They can be found again without listing a large folder. */
export function numberedNames(first: string): { taken: string[]; free: string } {
  const taken: string[] = [];
  let free = first;
  while (statOf(free)) free = `${first}-${taken.push(free) + 1}`;
  return { taken, free };
}

/** The last of each series comes first, so that a deletion that is cut short leaves no gap. */
export function foldersSetAside(path: string, runId: string): string[] {
  return [asidePath(path, runId), foreignPath(path, runId)].flatMap((first) => numberedNames(first).taken.reverse());
}

export async function dropMirrors(dataDir: string, inTurn: InTurn, urlsInUse: () => Promise<string[]>): Promise<void> {
  const mirrors = namesIn(mirrorsIn(dataDir)).map((name) => join(mirrorsIn(dataDir), name));
  if (mirrors.length === 0) return;
  const inUse = new Set((await urlsInUse()).map((url) => mirrorOf(dataDir, url)));
  for (const mirror of mirrors) {
    if (mirror.endsWith(".git") && !inUse.has(mirror)) await inTurn(mirror, () => removeTree(mirror));
  }
}
