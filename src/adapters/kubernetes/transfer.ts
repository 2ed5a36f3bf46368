// Carries a job's workspace and state folder into its pod and back.
import { mkdir, readdir, rename } from "node:fs/promises";
import { join, posix } from "node:path";
import { pack } from "tar-stream";
import { FILES } from "../shared/data-layout.ts";
import { readIfPresent, removeTree, replaceFile, statOf } from "../shared/local-files.ts";
import { addEntry, entriesBelow, unpack } from "./archive.ts";
import { shortHash } from "./manifests.ts";
import { type CommandPlace, RemoteCommand } from "./remote-command.ts";
import { downloadScript, UPLOAD, UPLOADED } from "./scripts.ts";

export interface Folder {
  local: string;
  inPod: string;
  comesBack: boolean;
}

/** The paths that the pod got, as it sees them. Only these can have been deleted there. */
const SENT = `${FILES.rawPrefix}sent`;
const INCOMING = ".adispatch-incoming-";
const SILENCE_MS = 120_000;

/** Within the folder, which is the only place known to be writable and on the same file system. */
export const incomingDir = (jobDir: string, { local }: Folder) => join(local, INCOMING + shortHash(jobDir));

/** Its success starts the job. After that, a repeat changes nothing in the pod. */
export async function upload(place: CommandPlace, jobDir: string, folders: Folder[]): Promise<void> {
  const command = new RemoteCommand({ ...place, silenceMs: SILENCE_MS }, UPLOAD);
  const archive = pack();
  async function fill() {
    const sent: string[] = [];
    for (const { local, inPod } of folders) {
      for await (const { path, stat } of entriesBelow(local, (each) => each.startsWith(INCOMING))) {
        if (archive.destroyed) return;
        await addEntry(archive, `${inPod.slice(1)}/${path}`, join(local, path), stat);
        sent.push(`${inPod}/${path}`);
      }
    }
    replaceFile(join(jobDir, SENT), JSON.stringify(sent));
    archive.entry({ name: UPLOADED.slice(1) }, "");
    archive.finalize();
  }
  async function send() {
    for await (const chunk of archive) await command.write(chunk as Uint8Array);
    command.endInput();
  }
  try {
    await Promise.all([command.output.toArray(), fill(), send()]);
  } finally {
    archive.destroy();
    command.output.destroy();
  }
}

/** The folder changes only once all of the pod's copy has arrived, and a repeat after a crash completes it. */
export async function download(place: CommandPlace, jobDir: string, folder: Folder): Promise<void> {
  const incoming = incomingDir(jobDir, folder);
  await mkdir(folder.local, { recursive: true });
  await removeTree(incoming);
  const { output } = new RemoteCommand({ ...place, silenceMs: SILENCE_MS }, downloadScript(folder.inPod));
  try {
    await unpack(output, incoming);
    const sent = new Set(JSON.parse(readIfPresent(join(jobDir, SENT)) ?? "[]") as string[]);
    await merge(incoming, folder.local, (path) => sent.has(`${folder.inPod}/${path}`));
  } finally {
    output.destroy();
    await removeTree(incoming);
  }
}

/** What others have put in `to` meanwhile stays. A symlink on either side is replaced or moved, never entered. */
export async function merge(from: string, to: string, wasSent: (path: string) => boolean, dir = ""): Promise<void> {
  const names = new Set(await readdir(join(from, dir)));
  for (const name of await readdir(join(to, dir))) {
    if (!names.has(name)) await removeSent(to, posix.join(dir, name), wasSent);
  }
  for (const name of names) {
    const path = posix.join(dir, name);
    if (path.toLowerCase().startsWith(INCOMING)) continue;
    const [source, target] = [join(from, path), join(to, path)];
    const isFolder = [source, target].map((each) => statOf(each)?.isDirectory());
    if (isFolder.every(Boolean)) await merge(from, to, wasSent, path);
    else {
      if (isFolder.some(Boolean)) await removeTree(target);
      await rename(source, target);
    }
  }
}

async function removeSent(root: string, path: string, wasSent: (path: string) => boolean): Promise<void> {
  if (!wasSent(path)) return;
  const target = join(root, path);
  if (statOf(target)?.isDirectory()) {
    for (const name of await readdir(target)) await removeSent(root, posix.join(path, name), wasSent);
    if ((await readdir(target)).length > 0) return;
  }
  await removeTree(target);
}
