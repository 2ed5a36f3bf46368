// Conditional reads. Each reader keeps the ETag of a path with the little that `pick` took from its reply.
import { messageOf, SourceError } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import type { Client } from "./client.ts";
import type { Api, Reply } from "./exchange.ts";
import { Recent } from "./recent.ts";

export const PAGE_SIZE = 100;

export type Reader<T> = (path: string, options?: CallOptions) => Promise<T>;

interface Origin {
  /** The identity that reads. */
  reader(): Client;
  clock: Clock;
}

interface Kept<T> {
  etag: string | undefined;
  value: T;
}

type Page<T> = Kept<T[]> & { next: string | null };

export function objectReader<Raw, T>(origin: Origin, pick: (raw: Raw) => T): Reader<T> {
  const kept = new Recent<Kept<T>>(origin.clock);
  return async (path, options) => {
    const before = kept.get(path);
    const reply = await origin.reader().request({ ...callOptions(options), path, etag: before?.etag });
    if (reply.status === 304 && before) return before.value;
    return kept.set(path, { etag: reply.headers.etag, value: picked(reply, path, pick) }).value;
  };
}

/** Reads every page. `pick` gives one value for each row of a page. */
export function listReader<Raw, T>(origin: Origin, pick: (raw: Raw) => T[]): Reader<T[]> {
  const kept = new Recent<Map<string, Page<T>>>(origin.clock);

  async function readPage(path: string, before: Page<T> | undefined, options?: CallOptions): Promise<Page<T>> {
    const client = origin.reader();
    // A 304 says nothing of the `Link` header: a page that was full may have another after it by now.
    const mayHaveSuccessor = before?.next === null && before.value.length >= PAGE_SIZE;
    const etag = mayHaveSuccessor ? undefined : before?.etag;
    const reply = await client.request({ ...callOptions(options), path, etag });
    if (reply.status === 304 && before) return before;
    const value = before?.etag && before.etag === reply.headers.etag ? before.value : picked(reply, path, pick);
    return { etag: reply.headers.etag, value, next: nextPathOf(reply, client.api) };
  }

  return async (path, options) => {
    const before = kept.get(path);
    const pages = new Map<string, Page<T>>();
    let next: string | null = `${path}${path.includes("?") ? "&" : "?"}per_page=${PAGE_SIZE}`;
    while (next !== null) {
      if (pages.has(next)) throw new SourceError("outage", `GitHub's pages of ${path} lead in a circle.`);
      const page = await readPage(next, before?.get(next), options);
      pages.set(next, page);
      next = page.next;
    }
    kept.set(path, pages);
    return [...pages.values()].flatMap((page) => page.value);
  };
}

export function callOptions(options: CallOptions = {}): CallOptions {
  return { signal: options.signal, urgent: options.urgent };
}

function picked<Raw, T>(reply: Reply, path: string, pick: (raw: Raw) => T): T {
  try {
    return pick(reply.body as Raw);
  } catch (error) {
    const message = `The reply to GET ${path} is not in GitHub's format (${messageOf(error)}). Check api_url.`;
    throw new SourceError("outage", message, { status: reply.status });
  }
}

function nextPathOf(reply: Reply, api: Api): string | null {
  const next = /<([^>]+)>;\s*rel="next"/.exec(reply.headers.link ?? "")?.[1];
  if (next === undefined) return null;
  const base = api.origin + api.basePath;
  if (next.startsWith(`${base}/`)) return next.slice(base.length);
  throw new SourceError("invalid", `The next page is at ${next}, outside ${base}, where the token is not sent.`);
}
