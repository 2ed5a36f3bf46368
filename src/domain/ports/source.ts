import type { Identity, ItemUpdate, SourceConfig } from "../config/types.ts";
import type { CostlyGroup, Item, ItemChange, ListQuery } from "../item.ts";
import type { ActionEffect } from "../records.ts";
import type { Forge } from "./forge.ts";
import type { TrustFacts } from "../trust.ts";

export interface CallOptions {
  signal?: AbortSignal;
  /** A run is waiting for the answer, so it goes before polls. Writes always do. */
  urgent?: boolean;
}

export interface ReadOptions extends CallOptions {
  /** The last look before a start: see `resolve`. */
  fresh?: boolean;
}

export interface WriteOptions extends CallOptions {
  /** `null`: the source's own identity. */
  identity: string | null;
}

export interface PostedComment {
  id: string;
  url: string;
}

/** A tracker. Every failure is a `SourceError`. */
export interface Source {
  /** May lag behind writes. An item that has not changed comes back as the same object where that is cheap. */
  list(query: ListQuery, options?: CallOptions): Promise<Item[]>;
  /** The item as it is now, or `null` if it is gone, moved or hidden. */
  get(itemId: string, options?: CallOptions): Promise<Item | null>;
  /**
   * The item with the costly fields of `groups` added. A field that cannot be read stays unknown, with its reason.
   * `fresh` is for the last look before a start: nothing lagging or remembered is trusted, and an outage or a rate
   * limit is thrown, so that it is not held against the item.
   */
  resolve(item: Item, groups: CostlyGroup[], options?: ReadOptions): Promise<Item>;
  /** Label and state changes strictly after `since` (an earlier `updatedAt`), oldest first; `[]` if it keeps none. */
  changesSince(itemId: string, since: string, options?: CallOptions): Promise<ItemChange[]>;
  /** Reads first and writes only what differs, so it is safe to repeat. Gives the item as it is afterwards. */
  update(itemId: string, update: ItemUpdate, options: WriteOptions): Promise<{ item: Item; effect: ActionEffect }>;
  /** Sends one comment, never twice. It ends with `marker` (an HTML comment), which `text` cannot forge. */
  postComment(
    itemId: string,
    text: string,
    marker: string,
    options: WriteOptions & { keyMarker?: string },
  ): Promise<PostedComment>;
  /** The comment of this identity whose last line is `marker`. */
  findComment(itemId: string, marker: string, options: WriteOptions): Promise<PostedComment | null>;
  /** Tells of items that may have changed, or `"all"` if it cannot say which. Returns a stop function. */
  watch(onChange: (itemIds: string[] | "all") => void): () => void;
  /** Only where the items belong to a git repository. */
  forge?: Forge;
  /** What the last listing had to skip, each with its place and cause. */
  warnings(): string[];
  /** The default branch and then the others by name, or tags newest first. */
  listRefs?(kind: "branches" | "tags", limit: number, options?: CallOptions): Promise<string[]>;
  /**
   * What `decideTrust` needs; absent where strangers cannot write. Remembers and fails like `resolve`. With `fresh`,
   * the facts cover the text and `head_sha` of the item given, or are unknown.
   */
  trustFacts?(item: Item, trustedAuthors: string[], options?: ReadOptions): Promise<TrustFacts>;
}

/** A request allowance that some identities share. The figures are `null` where the service sets no limit. */
export interface Quota {
  identities: string[];
  resource: "core" | "graphql";
  limit: number | null;
  remaining: number | null;
  resetAt: string | null;
  /** Set while a limit holds back some or all requests. */
  waitingUntil: string | null;
  queued: number;
}

/** Equal settings give the same `Source`, so that workflows, views and runs share its reads. */
export type OpenSource = (config: SourceConfig, identities: Record<string, Identity>) => Source;
