import { closeSync, fsyncSync, mkdirSync, openSync, readdirSync, readFileSync } from "node:fs";
import { rmSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../shared/local-files.ts";

export const accessFolder = (dataDir: string) => join(dataDir, "access");

/**
 * Tokens, sessions or login links: a small file each, which never changes. Commands and the daemon share them without
 * a lock, and nothing is cached, so a removal counts from the next request on.
 */
export class Entries<Entry> {
  private readonly folder: string;
  private readonly suffix: string;

  constructor(dataDir: string, kind: "token" | "session" | "link") {
    this.folder = accessFolder(dataDir);
    this.suffix = `.${kind}`;
  }

  /** One that cannot be read lets nobody in. */
  get(key: string): Entry | null {
    try {
      return JSON.parse(readFileSync(this.file(key), "utf8")) as Entry;
    } catch {
      return null;
    }
  }

  keys(): string[] {
    const names = unless("ENOENT", () => readdirSync(this.folder)) ?? [];
    return names.filter((name) => name.endsWith(this.suffix)).map((name) => name.slice(0, -this.suffix.length));
  }

  /** False if the key is taken. */
  add(key: string, entry: Entry): boolean {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const descriptor = unless("EEXIST", () => openSync(this.file(key), "wx", 0o600));
    if (descriptor === null) return false;
    try {
      writeFileSync(descriptor, JSON.stringify(entry));
      fsyncSync(descriptor);
    } catch (error) {
      rmSync(this.file(key));
      throw error;
    } finally {
      closeSync(descriptor);
    }
    return true;
  }

  /** Of several callers at once, only one gets true. */
  remove(key: string): boolean {
    if (unless("ENOENT", () => unlinkSync(this.file(key))) === null) return false;
    // A power cut must not bring back what was revoked.
    const folder = openSync(this.folder, "r");
    try {
      fsyncSync(folder);
    } finally {
      closeSync(folder);
    }
    return true;
  }

  private file(key: string): string {
    return join(this.folder, key + this.suffix);
  }
}

function unless<Result>(code: string, work: () => Result): Result | null {
  try {
    return work();
  } catch (error) {
    if (codeOf(error) === code) return null;
    throw error;
  }
}
