import type { GithubSourceConfig } from "../../domain/config/types.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Client } from "./client.ts";
import type { ListingMemory } from "./listing-memory.ts";

/** What the parts of one source share. */
export interface Repository {
  config: GithubSourceConfig;
  /** `owner/name`. */
  name: string;
  /** `/repos/owner/name`. */
  path: string;
  clock: Clock;
  memory: ListingMemory;
  /** The source's own identity. */
  reader(): Client;
  /** `null`: the source's own identity. */
  clientOf(identity: string | null): Client;
  /** Throws `not_found` for what cannot be an item's number. */
  issuePath(itemId: string): string;
}
