import { runIdOfMarker, withoutMarkers } from "../../domain/comment.ts";
import { MINUTE } from "../../domain/duration.ts";
import type { Activity, Forge } from "../../domain/ports/forge.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import { conversationReader, type Said } from "./conversation.ts";
import { failedChecksReader } from "./failed-checks.ts";
import { orNull } from "./failures.ts";
import type { RawIssue } from "./issue.ts";
import type { Pull } from "./pull-requests.ts";
import { objectReader, type Reader } from "./readers.ts";
import { Recent } from "./recent.ts";
import type { Repository } from "./repository.ts";
import { markedVerdict } from "./reviews.ts";
import type { PersonOf } from "./standings.ts";

/** `updated_at` counts whole seconds and lists lag, so what is read this soon after a change is read again. */
const SETTLING_MS = 10_000;
/** GitHub promises no limit to the lag, nor that every edit moves `updated_at`. */
const REREAD_MS = 10 * MINUTE;

interface Thread {
  id: string;
  open: boolean;
  url: string;
  version: string;
}

export function createActivity(repository: Repository, personOf: PersonOf, readPull: Reader<Pull>) {
  const { clock } = repository;
  const conversation = conversationReader(repository);
  const readFailedChecks = failedChecksReader(repository);
  // Also for a pull request, whose own ETag changes with every push to its repository.
  const readThread = objectReader(repository, (raw: RawIssue & { comments: number }): Thread => ({
    id: String(raw.number),
    open: raw.state === "open",
    url: raw.html_url,
    version: `${raw.updated_at} ${raw.comments}`,
  }));
  const parts = new Recent<{ version: string; seenAt: number; readAt: number; value: unknown }>(clock);
  const heads = new Recent<string>(clock);

  async function unlessUnchanged<T>({ id, version }: Thread, part: string, read: () => Promise<T>): Promise<T> {
    const key = `${id} ${part}`;
    const now = clock.now();
    const before = parts.get(key);
    const known = before?.version === version ? before : undefined;
    if (known && known.readAt - known.seenAt >= SETTLING_MS && now - known.readAt < REREAD_MS) return known.value as T;
    const value = await read();
    parts.set(key, { version, seenAt: known?.seenAt ?? now, readAt: now, value });
    return value;
  }

  const judged = new Recent<true>(clock);
  async function toEntries(all: Said[], options?: CallOptions): Promise<Activity[]> {
    // Rights may have changed since an author's last words, so new ones get a fresh look.
    const speakers = new Set(all.filter(({ id }) => !judged.get(id)).map(({ login }) => login));
    const entries: Activity[] = [];
    for (const { login, isBot, body, onLines, ...entry } of all) {
      const person = await personOf(login, { ...options, fresh: speakers.delete(login) }, false);
      const ours = person.standing === "ours" ? body : "";
      const [runId, verdict] = [runIdOfMarker(ours), entry.verdict && markedVerdict(ours)];
      const text = [withoutMarkers(body), ...onLines].filter(Boolean).join("\n\n");
      entries.push({ ...entry, by: { ...person, isBot }, text, ...(runId && { runId }), ...(verdict && { verdict }) });
      judged.set(entry.id, true);
    }
    return entries;
  }

  async function failedChecks(pull: Thread, options?: CallOptions): Promise<Activity[]> {
    const { headSha } = await unlessUnchanged(pull, "head", () =>
      readPull(`${repository.path}/pulls/${pull.id}`, options),
    );
    return readFailedChecks(heads.set(pull.id, headSha), pull.url, options);
  }

  const activity: Forge["activity"] = async (itemId, { pullRequest, kinds }, options) => {
    const ids = [...new Set([itemId, String(pullRequest ?? itemId)])];
    const found = await Promise.all(ids.map(async (id) => orNull(readThread(repository.issuePath(id), options))));
    const threads = found.filter((thread) => thread !== null);
    const pull = pullRequest === null ? null : found.at(-1);
    const said = (thread: Thread, part: "comments" | "reviews") =>
      unlessUnchanged(thread, part, async () => toEntries(await conversation[part](thread.id, options), options));

    const entries = await Promise.all([
      ...(kinds.includes("comment") ? threads.map((thread) => said(thread, "comments")) : []),
      pull && kinds.includes("review") ? said(pull, "reviews") : [],
      pull && kinds.includes("check_failure") ? failedChecks(pull, options) : [],
    ]);
    return { open: found.every((thread) => thread?.open), entries: entries.flat().sort((a, b) => a.at - b.at) };
  };

  return {
    activity,
    withHead: (sha: string) => heads.entries().flatMap(([id, head]) => (head === sha ? [id] : [])),
  };
}
