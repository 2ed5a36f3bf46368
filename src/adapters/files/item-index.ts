import { join } from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { FilesSourceConfig } from "../../domain/config/types.ts";
import { messageOf, SourceError } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import type { Source } from "../../domain/ports/source.ts";
import { Catalog } from "./catalog.ts";
import { Folder, type Readable } from "./folder.ts";
import { type FolderWatch, watchFolder } from "./watch-folder.ts";

/** A watched folder is still read in full now and then: network drives report nothing, and bursts lose reports. */
const RESCAN_AFTER_MS = 5000;
const LOOK_AGAIN_MS = 20;
const WORK_PER_TURN_MS = 10;

type Listener = Parameters<Source["watch"]>[0];

/** Keeps the catalog in step with the folder, reading as few files as it can. */
export class ItemIndex {
  private readonly folder: Folder;
  private readonly catalog: Catalog;
  private readonly listeners = new Set<Listener>();
  /** By subject, so that a warning is logged once, and again only if it returns. */
  private readonly logged = new Map<string, string[]>();
  private readonly touched = new Set<string>();
  private changed: Set<string> | "all" | null = null;
  private folderWatch: FolderWatch | null = null;
  private scannedAt: number | null = null;
  private mustScan = true;
  private catchingUp: Promise<void> | null = null;
  private readonly config: FilesSourceConfig;
  private readonly logger: Logger;
  private readonly settleMs: number;

  constructor(config: FilesSourceConfig, logger: Logger, settleMs: number) {
    this.config = config;
    this.logger = logger;
    this.settleMs = settleMs;
    this.folder = new Folder(config);
    this.catalog = new Catalog(settleMs, {
      // The first reading of the folder is no news.
      changed: (ids) => this.scannedAt !== null && this.report(ids),
      doubted: (id) => setTimeout(() => this.touch(id), settleMs + LOOK_AGAIN_MS).unref(),
      warned: (id, warnings) => this.warn(id, warnings),
    });
  }

  async all(): Promise<Item[]> {
    if (!this.folderWatch?.isLive() || performance.now() - (this.scannedAt ?? 0) > RESCAN_AFTER_MS) {
      this.mustScan ||= this.catchingUp === null;
    }
    await this.patiently(() => this.catchUp());
    return this.catalog.ids().flatMap((id) => this.catalog.item(id) ?? []);
  }

  /** Reads the item and its blockers from disk, and waits out a save that is under way. */
  async current(id: string, signal?: AbortSignal): Promise<Readable | null> {
    while (await this.patiently(async () => this.readWithBlockers(id))) {
      await sleep(LOOK_AGAIN_MS);
      if (signal?.aborted) throw new SourceError("outage", `Reading item ${id} was interrupted.`);
    }
    const reading = this.catalog.reading(id);
    if (reading instanceof SourceError) throw reading;
    return reading && { file: reading.file, item: this.catalog.item(id) ?? reading.item };
  }

  warnings(): string[] {
    return [...this.catalog.warnings(), ...this.strayWarnings()];
  }

  watch(onChange: Listener): () => void {
    const listener: Listener = (ids) => onChange(ids);
    this.listeners.add(listener);
    if (!this.folderWatch) {
      this.mustScan = true;
      this.folderWatch = watchFolder(this.config.path, {
        touched: (name) => this.touch(this.folder.learn(name)),
        replaced: () => {
          this.mustScan = true;
          this.report("all");
        },
        failed: (error) =>
          this.warn("watch", [
            `${this.config.path} cannot be watched, so changes wait for the next poll: ${messageOf(error)}`,
          ]),
      });
    }
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size > 0) return;
      this.folderWatch?.stop();
      this.folderWatch = null;
    };
  }

  /** Returns whether any of them is in doubt. */
  private readWithBlockers(id: string): boolean {
    let listed = false;
    const readOne = (wanted: string): boolean => {
      let reading = this.folder.read(wanted, false);
      if (reading === null && !listed) {
        // It may be new, or have a new name.
        this.folder.listIds();
        listed = true;
        reading = this.folder.read(wanted, false);
      }
      this.catalog.note(wanted, reading);
      return this.catalog.isInDoubt(wanted);
    };
    return readOne(id) || this.catalog.blockersOf(id).map(readOne).includes(true);
  }

  private touch(id: string | undefined): void {
    if (id === undefined) return;
    this.touched.add(id);
    const unseen = this.scannedAt === null;
    void setImmediate()
      .then(() => this.catchUp())
      .then(() => unseen && this.report(this.catalog.withDependents(id)))
      // The folder is out of reach. The next listing says so, and the watch tells when it is back.
      .catch(() => {});
  }

  private catchUp(): Promise<void> {
    if (!this.mustScan && this.touched.size === 0) return this.catchingUp ?? Promise.resolve();
    // Deferred, so that it cannot end before it is stored.
    return (this.catchingUp ??= Promise.resolve().then(() => this.readWhatIsDue()));
  }

  private async readWhatIsDue(): Promise<void> {
    try {
      while (this.mustScan || this.touched.size > 0) {
        if (this.mustScan) await this.scan();
        const touched = [...this.touched];
        this.touched.clear();
        await this.read(touched, false);
      }
    } catch (error) {
      this.mustScan = true;
      throw error;
    } finally {
      this.catchingUp = null;
    }
  }

  private async scan(): Promise<void> {
    this.mustScan = false;
    await this.read(new Set([...this.folder.listIds(), ...this.catalog.ids()]), true);
    this.scannedAt = performance.now();
    this.warn("names", this.strayWarnings());
  }

  private async read(ids: Iterable<string>, trustTimes: boolean): Promise<void> {
    let turnStart = performance.now();
    for (const id of ids) {
      this.catalog.note(id, this.folder.read(id, trustTimes));
      if (performance.now() - turnStart < WORK_PER_TURN_MS) continue;
      await setImmediate();
      turnStart = performance.now();
    }
  }

  /** A folder that was there may be in the middle of being replaced. */
  private async patiently<T>(read: () => Promise<T>): Promise<T> {
    const deadline = performance.now() + this.settleMs;
    for (;;) {
      const lastTry = performance.now() >= deadline || this.catalog.isEmpty();
      try {
        return await read();
      } catch (error) {
        if (lastTry) throw error;
        await sleep(LOOK_AGAIN_MS);
      }
    }
  }

  /** Gathers a turn's changes into one call. */
  private report(ids: string[] | "all"): void {
    if (this.listeners.size === 0) return;
    if (this.changed === null) void setImmediate().then(() => this.tellListeners());
    this.changed = ids === "all" ? ids : (this.changed ?? new Set());
    if (this.changed !== "all") for (const id of ids) this.changed.add(id);
  }

  private tellListeners(): void {
    const changed = this.changed === "all" ? "all" : [...(this.changed ?? [])];
    this.changed = null;
    for (const listener of this.listeners) listener(changed);
  }

  private strayWarnings(): string[] {
    return this.folder.strays.map(
      (name) => `${join(this.config.path, name)}:1: This name makes no item. Rename it to <number>-<slug>.md.`,
    );
  }

  private warn(subject: string, warnings: string[]): void {
    const logged = new Set(this.logged.get(subject));
    for (const warning of warnings) if (!logged.has(warning)) this.logger.warn(warning, { sourceId: this.config.id });
    if (warnings.length > 0) this.logged.set(subject, warnings);
    else this.logged.delete(subject);
  }
}
