// What of this machine a container gets to see. The engine follows symlinks in a mount's source, so they are checked.
import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { ContainerMount } from "../../domain/config/types.ts";
import { statOf, unlessMissing } from "../shared/local-files.ts";

export type Bind = Omit<ContainerMount, "inWorkspace">;

const isWithin = (parent: string, path: string) => relative(parent, path).split(sep)[0] !== "..";

/** Before the workspace is created, which would follow a symlink as well. Throws if it is not safe to mount. */
export function checkWorkspace(workspace: string, dataDir: string): void {
  refuseSymlinks(isWithin(dataDir, workspace) ? dataDir : dirname(workspace), workspace);
}

/** Throws with the reason if one of them is not safe. */
export function resolveMounts(mounts: ContainerMount[], workspace: string, dataDir: string): Bind[] {
  const [realData, realWorkspace] = [realpathSync.native(dataDir), realpathSync.native(workspace)];
  const isLinkedIn = isWithin(realData, realWorkspace) && !isWithin(dataDir, workspace) && realWorkspace !== workspace;
  if (isWithin(realWorkspace, realData) || isLinkedIn) {
    throw new Error(`the working directory ${workspace} would open the data directory to the container`);
  }

  const pathOf = ({ inWorkspace, source }: ContainerMount) => (inWorkspace ? join(workspace, source) : source);
  const writable = [workspace, ...mounts.filter(({ readOnly }) => !readOnly).map(pathOf)];
  return mounts.map((mount) => {
    const path = pathOf(mount);
    for (const root of writable) if (isWithin(root, path)) refuseSymlinks(root, path);
    if (mount.inWorkspace && !statOf(path)) mkdirSync(path, { recursive: true });
    const source = unlessMissing(() => realpathSync.native(path));
    if (source === undefined) throw new Error(`the mount source ${path} does not exist`);
    if (!isWithin(realWorkspace, source) && (isWithin(realData, source) || isWithin(source, realData))) {
      throw new Error(`the mount source ${path} overlaps the data directory ${dataDir}; mount a folder apart from it`);
    }
    return { source, target: mount.target, readOnly: mount.readOnly };
  });
}

function refuseSymlinks(root: string, path: string): void {
  for (let part = path; relative(root, part) !== ""; part = dirname(part)) {
    if (!statOf(part)?.isSymbolicLink()) continue;
    throw new Error(`${part} is a symlink, which a worker could have made, so it is not mounted; remove it`);
  }
}

/** Both engines read the value as a line of CSV, and a workspace's name may hold an item's title. */
export function mountArgument({ source, target, readOnly }: Bind): string {
  const field = (text: string) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return ["type=bind", `source=${source}`, `target=${target}`, ...(readOnly ? ["readonly"] : [])].map(field).join(",");
}
