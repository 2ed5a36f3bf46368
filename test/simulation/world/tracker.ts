import type { SourceConfig } from "../../../src/domain/config/types.ts";
import { SourceError } from "../../../src/domain/errors.ts";
import { matchesQuery } from "../../../src/domain/filter/pushdown.ts";
import type { Item, ItemChange } from "../../../src/domain/item.ts";
import type { Source } from "../../../src/domain/ports/source.ts";
import { iso } from "../../../src/domain/records.ts";
import type { Life } from "./life.ts";
import type { World } from "./world.ts";

const EPOCH = Date.parse("2026-01-01T00:00:00Z");

interface Version {
  elapsed: number;
  updatedAt: string;
  labels: string[];
  state: "open" | "closed";
  change: ItemChange | null;
}

/** An issue tracker with a clock of its own. Its listings can lag, and its answers can fail or get lost. */
export class Tracker {
  readonly versions = new Map<string, Version[]>();
  readonly comments: { id: string; itemId: string; text: string; marker: string }[] = [];
  down = false;
  forbidsWrites = false;
  /** In elapsed time. */
  limitedUntil = 0;
  lagMs = 0;
  latencyMs = 20;
  private lastUpdate = 0;
  private watcher: (itemIds: string[]) => void = () => {};
  private readonly world: World;

  constructor(world: World) {
    this.world = world;
  }

  add(...labels: string[]): string {
    const id = String(this.versions.size + 1);
    this.versions.set(id, [{ ...this.stamp(), labels, state: "open", change: null }]);
    return id;
  }

  latest(id: string): Version {
    return this.versions.get(id).at(-1);
  }

  labels(id: string): string[] {
    return this.latest(id).labels;
  }

  label(id: string, label: string): boolean {
    const labels = this.labels(id);
    return !labels.includes(label) && this.change(id, { kind: "labeled", label }, { labels: [...labels, label] });
  }

  unlabel(id: string, label: string): boolean {
    const labels = this.labels(id).filter((other) => other !== label);
    return this.labels(id).includes(label) && this.change(id, { kind: "unlabeled", label }, { labels });
  }

  setState(id: string, state: Version["state"]): void {
    if (this.latest(id).state !== state) this.change(id, { kind: state === "open" ? "reopened" : "closed" }, { state });
  }

  /** A webhook. */
  cue(id: string): void {
    this.watcher([id]);
  }

  changesSince(id: string, since: string): ItemChange[] {
    return this.versions.get(id).flatMap(({ updatedAt, change }) => (updatedAt > since && change) || []);
  }

  /** Throws what the tracker would answer any request with right now. */
  answer(): void {
    const { random, faults, timeline } = this.world;
    const retryAfterMs = this.limitedUntil - timeline.elapsed;
    if (this.down || random.chance(faults.failedRequest)) throw new SourceError("outage", "the tracker answers 503");
    if (retryAfterMs > 0) throw new SourceError("rate_limited", "the rate limit is used up", { retryAfterMs });
  }

  open(life: Life, { id: sourceId }: SourceConfig): Source {
    const { world } = this;
    const request = <T>(name: string, signal: AbortSignal | undefined, work: () => T, outlivesSender = false) =>
      life.call(name, () => (this.answer(), work()), { latencyMs: this.latencyMs, signal, outlivesSender });
    const current = (id: string) => itemOf(sourceId, id, this.latest(id));

    return {
      list: (query, options) =>
        request("list", options?.signal, () => {
          const asOf = world.timeline.elapsed - this.lagMs;
          return [...this.versions]
            .flatMap(([id, versions]) => {
              const version = versions.findLast(({ elapsed }) => elapsed <= asOf);
              return version ? itemOf(sourceId, id, version) : [];
            })
            .filter((item) => matchesQuery(item, query));
        }),
      get: (id, options) => request(`get ${id}`, options?.signal, () => (this.versions.has(id) ? current(id) : null)),
      resolve: (item, _groups, options) => request(`resolve ${item.id}`, options?.signal, () => item),
      changesSince: (id, since, options) =>
        request(`changes ${id}`, options?.signal, () => this.changesSince(id, since)),
      update: (id, update, { signal }) => {
        if (life.alive) world.emit("updating", current(id).key, update);
        return request(`update ${id}`, signal, () => {
          this.requireWriteAccess();
          const labelsAdded = update.labels.add.filter((label) => this.label(id, label));
          this.mayLoseReply();
          const labelsRemoved = update.labels.remove.filter((label) => this.unlabel(id, label));
          this.mayLoseReply();
          return { item: current(id), effect: { labelsAdded, labelsRemoved } };
        });
      },
      postComment: (itemId, text, marker, { signal }) => {
        if (life.alive) world.emit("commenting", marker);
        const post = () => {
          this.requireWriteAccess();
          const comment = { id: String(this.comments.length + 1), itemId, text, marker };
          this.comments.push(comment);
          world.emit("commented", comment);
          this.mayLoseReply();
          return { id: comment.id, url: "" };
        };
        return request(`postComment ${marker}`, signal, post, true);
      },
      findComment: (_itemId, marker, { signal }) =>
        request(`findComment ${marker}`, signal, () => {
          const found = this.comments.find((comment) => comment.marker === marker);
          return found ? { id: found.id, url: "" } : null;
        }),
      watch: (onChange) => {
        this.watcher = (itemIds) => life.alive && onChange(itemIds);
        return () => {};
      },
      forge: world.repository.forge(life),
      warnings: () => [],
    };
  }

  private requireWriteAccess(): void {
    if (this.forbidsWrites) throw new SourceError("forbidden", "the identity may not write here");
  }

  mayLoseReply(): void {
    if (!this.world.random.chance(this.world.faults.lostReply)) return;
    throw new SourceError("outage", "the connection broke after the request was sent", { outcomeUnknown: true });
  }

  private change(id: string, change: ItemChange, values: Partial<Version>): true {
    this.versions.get(id).push({ ...this.latest(id), ...values, ...this.stamp(), change });
    this.world.trace(() => `item ${id} is ${this.latest(id).state} [${this.labels(id)}]`);
    return true;
  }

  private stamp() {
    const { elapsed } = this.world.timeline;
    this.lastUpdate = Math.max(this.lastUpdate + 1, EPOCH + elapsed);
    return { elapsed, updatedAt: iso(this.lastUpdate) };
  }
}

function itemOf(sourceId: string, id: string, { labels, state, updatedAt }: Version): Item {
  const title = `Item ${id}`;
  return {
    sourceId,
    id,
    key: `${sourceId}:${id}`,
    type: "issue",
    url: `https://tracker.example/${id}`,
    title,
    createdAt: iso(EPOCH + Number(id)),
    updatedAt,
    fields: { id, number: Number(id), title, state, labels, is_pull_request: false },
  };
}
