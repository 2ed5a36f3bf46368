import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { Redactor } from "../../domain/worker/redaction.ts";
import { matchingFiles } from "./kept-files.ts";

/** A shorter secret may be an ordinary word, and blanking that would damage the worker's work. */
const SHORTEST_SECRET = 16;
const CHUNK_BYTES = 256 * 1024;
const { O_RDWR, O_NOFOLLOW, O_NONBLOCK } = constants;

/** Overwrites the secrets in a workspace that stays, in place and with as many bytes, so that no file changes shape. */
export async function blankSecrets(workspace: string, secrets: string[]): Promise<void> {
  const isTelling = ({ length }: string) => length >= SHORTEST_SECRET;
  const needles = new Redactor(secrets.filter(isTelling)).byteForms.filter(isTelling);
  if (needles.length === 0) return;
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES + Math.max(...needles.map(({ length }) => length)));
  for await (const path of matchingFiles(workspace, "", [["**", /^/]], () => {})) {
    // One that cannot be opened, such as a read-only git object, must not keep the others from being blanked.
    await blankFile(join(workspace, path), needles, buffer).catch(() => {});
  }
}

async function blankFile(path: string, needles: string[], buffer: Buffer): Promise<void> {
  const file = await open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
  try {
    const { size, nlink } = await file.stat();
    // Its other name may be outside the workspace.
    if (nlink > 1) return;
    for (let position = 0; position < size; position += CHUNK_BYTES) {
      const chunk = buffer.subarray(0, (await file.read(buffer, 0, buffer.length, position)).bytesRead);
      for (const needle of needles) {
        for (let at = chunk.indexOf(needle, 0, "latin1"); at !== -1; at = chunk.indexOf(needle, at + 1, "latin1")) {
          await file.write("*".repeat(needle.length), position + at);
        }
      }
    }
  } finally {
    await file.close();
  }
}
