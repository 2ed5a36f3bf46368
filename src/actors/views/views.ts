import type * as Api from "../../domain/api/replies.ts";
import { findView } from "../../domain/config/find.ts";
import type { Config, View } from "../../domain/config/types.ts";
import { Refusal } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Daemon } from "../../domain/ports/daemon.ts";
import type { History } from "../../domain/ports/history.ts";
import type { OpenSource } from "../../domain/ports/source.ts";
import { iso } from "../../domain/records.ts";
import { didYouMean } from "../../domain/suggest.ts";
import { readView, type ViewReading } from "./read-view.ts";

const CACHE_MS = 30_000;

interface CacheEntry {
  reading: Promise<ViewReading>;
  startedAt: number;
  /** `null` while the sources are being read. */
  finishedAt: number | null;
}

export function createViews(deps: { config(): Config; openSource: OpenSource; history: History; clock: Clock }): {
  items: Daemon["viewItems"];
} {
  const { clock } = deps;
  let cache = { hash: "", entries: new Map<string, CacheEntry>() };

  function entryFor(view: View, config: Config, refresh: boolean): CacheEntry {
    if (cache.hash !== config.hash) cache = { hash: config.hash, entries: new Map() };
    const { entries } = cache;
    const now = clock.now();
    const known = entries.get(view.id);
    if (known?.finishedAt === null) return known;
    // A clock that was set back must not keep an entry fresh for hours.
    if (known && !refresh && now >= known.finishedAt && now < known.finishedAt + CACHE_MS) return known;

    const entry: CacheEntry = { reading: readView(view, config, deps, now), startedAt: now, finishedAt: null };
    entries.set(view.id, entry);
    entry.reading.then(
      () => (entry.finishedAt = clock.now()),
      () => entries.delete(view.id),
    );
    return entry;
  }

  return {
    async items(id, request) {
      const config = deps.config();
      const view = findView(config, id);
      checkSectionTitles(view, request.sections ?? []);
      const entry = entryFor(view, config, request.refresh ?? false);
      const cached = entry.finishedAt !== null;
      return { ...(await present(view, await entry.reading, request)), fetchedAt: iso(entry.startedAt), cached };
    },
  };
}

function checkSectionTitles(view: View, asked: string[]): void {
  const titles = view.sections.map(({ title }) => title);
  const wrong = asked.find((title) => !titles.includes(title));
  if (wrong === undefined) return;
  const message = `View "${view.id}" has no section ${JSON.stringify(wrong)}.${didYouMean(wrong, titles)}`;
  throw new Refusal("invalid_request", message, { issues: [{ path: "sections", message }] });
}

async function present(
  view: View,
  reading: ViewReading,
  { sections: asked = [], limit }: { sections?: string[]; limit?: number },
): Promise<Omit<Api.ViewItems, "fetchedAt" | "cached">> {
  const tables = await Promise.all(
    reading.tables
      .filter(({ title }) => asked.length === 0 || asked.includes(title ?? ""))
      .map(async ({ title, columns, counts, rows }) => ({
        title: title ?? view.title,
        fields: columns,
        rows: await rows(limit),
        counts,
      })),
  );
  const shown = tables.filter(({ counts }) => !view.hideEmptySections || counts.total + counts.unknown > 0);
  return {
    view: { id: view.id, title: view.title, sources: view.sources },
    columns: view.columns,
    ...(view.sections.length > 0 ? { rows: [], sections: shown } : { rows: tables[0]?.rows ?? [] }),
    errors: reading.errors,
    warnings: [...reading.warnings],
    filterUnknown: reading.filterUnknown,
    truncated: tables.some(({ rows, counts }) => rows.length < counts.total),
  };
}
