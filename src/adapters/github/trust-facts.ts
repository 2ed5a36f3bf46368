import { SourceError } from "../../domain/errors.ts";
import { type Item, labelsOf } from "../../domain/item.ts";
import type { ReadOptions, Source } from "../../domain/ports/source.ts";
import { isTrustedAuthor } from "../../domain/trust.ts";
import type { ReadEvents } from "./events.ts";
import { isPassing } from "./failures.ts";
import { nativeOf } from "./issue.ts";
import { type History, historyReader } from "./item-history.ts";
import type { PullRequests } from "./pull-requests.ts";
import { Recent } from "./recent.ts";
import type { Repository } from "./repository.ts";
import type { PersonOf } from "./standings.ts";

/** `updated_at` counts whole seconds and events lag a little, so a history read sooner than this is read again. */
const SETTLING_MS = 5_000;

export function createTrustFacts(
  repository: Repository,
  { personOf, readEvents, pulls }: { personOf: PersonOf; readEvents: ReadEvents; pulls: PullRequests },
): NonNullable<Source["trustFacts"]> {
  const { clock, memory } = repository;
  const readHistory = historyReader(repository, readEvents);
  const lastUpdates = new Recent<string | null>(clock);
  const settled = new Recent<{ version: string; history: History }>(clock);
  /** Never forgotten: a head that seemed new again would void its approval. */
  const heads = new Map<string, { sha: string; at: number }>();

  async function headOf(item: Item, options: ReadOptions) {
    const pull = await pulls.pullOf(item, options);
    if (heads.get(item.id)?.sha !== pull.headSha) heads.set(item.id, { sha: pull.headSha, at: clock.now() });
    return { ...pull, headSeenAt: heads.get(item.id)!.at };
  }

  async function historyOf(item: Item, options: ReadOptions): Promise<History> {
    const pull = item.type === "pull_request" ? await headOf(item, options) : null;
    if (pull && (item.fields.head_sha ?? pull.headSha) !== pull.headSha) {
      throw new SourceError("invalid", "Its head commit changed while it was being checked.");
    }
    const version = JSON.stringify([item.updatedAt, labelsOf(item), pull?.headSha]);
    const known = settled.get(item.id);
    if (known?.version === version && !options.fresh) return known.history;

    const read = async () => {
      const isSettled = clock.now() - Date.parse(item.updatedAt ?? "") > SETTLING_MS;
      const history = await readHistory(item, pull, options.fresh ? options : {});
      if (isSettled) settled.set(item.id, { version, history });
      return history;
    };
    return memory.once(nativeOf(item).address, `history of ${version}`, read, options.fresh);
  }

  return async (item, trustedAuthors, options = {}) => {
    const login = item.fields.author as string | null;
    const listed = { login, standing: "outsider" } as const;
    if (isTrustedAuthor(listed, trustedAuthors)) return { author: listed, labelings: [], edits: [] };

    // New text deserves a new look at the people behind it.
    const changed = lastUpdates.get(item.id) !== item.updatedAt;
    const people = new Map<string | null, ReturnType<PersonOf>>();
    const person = (who: string | null) => people.getOrInsertComputed(who, () => personOf(who, options, changed));
    const withPerson = async <T extends { by: string | null }>(act: T) => ({ ...act, by: await person(act.by) });
    try {
      const author = await person(login);
      const history = isTrustedAuthor(author, []) ? { labelings: [], edits: [] } : await historyOf(item, options);
      const [labelings, edits] = await Promise.all([
        Promise.all(history.labelings.map(withPerson)),
        Promise.all(history.edits.map(withPerson)),
      ]);
      lastUpdates.set(item.id, item.updatedAt);
      return { author, labelings, edits };
    } catch (error) {
      if (!(error instanceof SourceError) || (options.fresh && isPassing(error))) throw error;
      return { unknown: error.message };
    }
  };
}
