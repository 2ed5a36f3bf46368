import { readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import type { FilesSourceConfig } from "../../domain/config/types.ts";
import { messageOf, SourceError } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import { iso } from "../../domain/records.ts";
import { codeOf } from "../shared/local-files.ts";
import { idOfName, readText, signatureOf, sourceErrorOf, statOf } from "./disk.ts";
import { FileProblem } from "./front-matter.ts";
import { type ItemFile, readItem } from "./read-item.ts";

/** The coarsest clock of a common file system. Within it, equal times do not show that a file is unchanged. */
const TIMESTAMP_STEP_MS = 2000;

export interface Readable {
  item: Item;
  file: ItemFile;
}

/** What is on disk for one item at one moment; `null` if there is no file. */
export type Reading = Readable | SourceError | null;

/** Finds and parses the files of one folder, and parses none twice. */
export class Folder {
  /** Markdown files whose names make no item, as of the last listing. */
  strays: string[] = [];
  private names = new Map<string, string[]>();
  private readonly last = new Map<string, { path: string; signature: string | null; reading: Reading }>();
  private readonly config: FilesSourceConfig;

  constructor(config: FilesSourceConfig) {
    this.config = config;
  }

  /** Reads the names only, and gives their ids. */
  listIds(): string[] {
    const names = this.inFolder(readdirSync as (path: string) => string[]);
    this.names = new Map();
    this.strays = names.filter((name) => !this.learn(name) && /^(?![._]|readme\b).*\.(md|markdown)$/i.test(name));
    return [...this.names.keys()];
  }

  /** Takes note of a name that may be in the folder, and gives its id. */
  learn(name: string): string | undefined {
    const id = idOfName(name);
    if (id === undefined) return undefined;
    const names = this.names.get(id) ?? [];
    if (!names.includes(name)) this.names.set(id, [...names, name].sort());
    return id;
  }

  /**
   * Looks under the names known for the item. An unchanged file gives the same object. Throws only if the folder
   * itself is out of reach.
   */
  read(id: string, trustTimes: boolean): Reading {
    const files = (this.names.get(id) ?? []).flatMap((name) => {
      const stats = this.inFolder((folder) => statOf(join(folder, name)));
      return stats ? [{ name, stats }] : [];
    });
    const [file, twin] = files;
    if (!file) {
      this.inFolder(statSync);
      this.names.delete(id);
      this.last.delete(id);
      return null;
    }
    this.names.set(
      id,
      files.map(({ name }) => name),
    );
    const path = join(this.config.path, file.name);
    if (twin)
      return sourceErrorOf(new FileProblem(1, `${twin.name} has the same number. Renumber one of them.`), path, "read");

    const last = this.last.get(id);
    const signature = signatureOf(file.stats);
    if (trustTimes && last?.path === path && last.signature === signature) return last.reading;
    const reading = this.load(id, path, file.stats, last?.reading ?? null);
    const lasting = reading !== null && !(reading instanceof SourceError && reading.kind === "outage");
    const aged = Date.now() - file.stats.ctimeMs > TIMESTAMP_STEP_MS;
    this.last.set(id, { path, signature: lasting && aged ? signature : null, reading });
    return reading;
  }

  private load(id: string, path: string, stats: Stats, last: Reading): Reading {
    try {
      const file = { id, path, text: readText(path, stats), modifiedAt: iso(Math.floor(stats.mtimeMs)) };
      const known = isReadable(last) ? last.file : null;
      if (known?.path === path && known.modifiedAt === file.modifiedAt && known.text === file.text) return last;
      return { item: readItem(this.config, file), file };
    } catch (error) {
      return codeOf(error) === "ENOENT" ? null : sourceErrorOf(error, path, "read");
    }
  }

  private inFolder<T>(look: (folder: string) => T): T {
    const { path, id } = this.config;
    try {
      return look(path);
    } catch (error) {
      const cause = codeOf(error) === "ENOENT" ? "it does not exist" : messageOf(error);
      throw new SourceError("outage", `Cannot read the folder ${path}: ${cause}. Check the path of source "${id}".`);
    }
  }
}

export function isReadable(reading: Reading | undefined): reading is Readable {
  return Boolean(reading) && !(reading instanceof SourceError);
}
