import { setTimeout as sleep } from "node:timers/promises";
import { hasMarker } from "../../domain/comment.ts";
import type { FilesSourceConfig } from "../../domain/config/types.ts";
import { SourceError } from "../../domain/errors.ts";
import { matchesQuery } from "../../domain/filter/pushdown.ts";
import type { Item } from "../../domain/item.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import type { PostedComment, Source, WriteOptions } from "../../domain/ports/source.ts";
import { createTurns, type InTurn } from "../shared/turns.ts";
import { applyUpdate } from "./apply-update.ts";
import { type Comment, withComment, withCommentReplaced } from "./comments.ts";
import { sourceErrorOf } from "./disk.ts";
import type { Readable } from "./folder.ts";
import { parseFrontMatter } from "./front-matter.ts";
import { ItemIndex } from "./item-index.ts";
import { replaceFile, WRITER_GRACE_MS } from "./rewrite.ts";

/** How long a file must stay missing or broken before that is believed. */
const SETTLE_MS = 1000;
const MAX_WRITE_ATTEMPTS = 10;
const OWN_NAME = "adispatchd";

export function createFilesSources(deps: { logger: Logger; settleMs?: number }): (config: FilesSourceConfig) => Source {
  const sources = new Map<string, Source>();
  // Shared, because two sources may name one folder.
  const inTurn = createTurns();
  return (config) => {
    const { id, path, closedWhen, commentsHeading, fields, webUrl } = config;
    const key = JSON.stringify([
      id,
      path,
      commentsHeading,
      webUrl,
      ...[closedWhen, fields].map((map) => Object.entries(map).sort()),
    ]);
    return sources.getOrInsertComputed(key, () =>
      filesSource(config, new ItemIndex(config, deps.logger, deps.settleMs ?? SETTLE_MS), inTurn),
    );
  };
}

function filesSource(config: FilesSourceConfig, index: ItemIndex, inTurn: InTurn): Source {
  const ownWrites = new WeakSet<Readable["file"]>();

  async function existing(itemId: string, signal?: AbortSignal): Promise<Readable> {
    const found = await index.current(itemId, signal);
    if (!found) throw new SourceError("not_found", `There is no file for item ${itemId} in ${config.path}.`);
    return found;
  }

  /** Applies `edit` to the file as it is, and anew whenever someone else gets in between. */
  function rewrite(itemId: string, options: WriteOptions, edit: (current: Readable) => string): Promise<Item> {
    return inTurn(`${config.path}/${itemId}`, async () => {
      for (let attempt = 0; attempt < MAX_WRITE_ATTEMPTS; attempt++) {
        let current = await existing(itemId, options.signal);
        const age = Date.now() - Date.parse(current.file.modifiedAt);
        if (Math.abs(age) < WRITER_GRACE_MS && !ownWrites.has(current.file)) {
          await sleep(WRITER_GRACE_MS - Math.abs(age));
          current = await existing(itemId, options.signal);
        }
        const { file } = current;
        try {
          const text = edit(current);
          if (text === file.text) return current.item;
          if (!(await replaceFile(file.path, file.text, text))) continue;
          const written = await index.current(itemId).catch(() => null);
          // Someone has changed the file again already, perhaps from a copy without this edit.
          if (written?.file.text !== text) continue;
          ownWrites.add(written.file);
          return written.item;
        } catch (error) {
          throw sourceErrorOf(error, file.path, "write");
        }
      }
      throw new SourceError(
        "outage",
        `The file of item ${itemId} in ${config.path} keeps changing, so it was left alone.`,
      );
    });
  }

  return {
    list: async (query) => (await index.all()).filter((item) => matchesQuery(item, query)),
    get: async (itemId, options) => (await index.current(itemId, options?.signal))?.item ?? null,
    resolve: async (item, _groups, options) => (options?.fresh ? (await existing(item.id, options.signal)).item : item),
    changesSince: async () => [],

    async update(itemId, update, options) {
      let effect: ReturnType<typeof applyUpdate>["effect"] | undefined;
      const item = await rewrite(itemId, options, ({ file }) => {
        const applied = applyUpdate(config, file.text, update);
        if (!effect || !applied.effect.unchanged) effect = applied.effect;
        return applied.text;
      });
      return { item, effect: effect ?? {} };
    },

    async postComment(itemId, text, marker, options) {
      const comment = { at: new Date().toISOString(), author: options.identity ?? OWN_NAME, text };
      const item = await rewrite(itemId, options, ({ item: before, file }) => {
        if (commentWith(before, marker, options)) return file.text;
        const matter = parseFrontMatter(file.text);
        const { keyMarker } = options;
        if (!keyMarker) return withComment(matter, config.commentsHeading, comment, marker);
        const earlier = commentWith(before, keyMarker, options);
        return earlier
          ? withCommentReplaced(matter, config.commentsHeading, Number(earlier.id) - 1, comment, { keyMarker, marker })
          : withComment(matter, config.commentsHeading, comment, `${keyMarker}\n${marker}`);
      });
      return commentWith(item, marker, options) as PostedComment;
    },

    findComment: async (itemId, marker, options) =>
      commentWith((await existing(itemId, options.signal)).item, marker, options),
    watch: (onChange) => index.watch(onChange),
    warnings: () => index.warnings(),
  };
}

/** The marker may be on any line of its entry, since what a person adds at the end of the file becomes part of it. */
function commentWith(item: Item, marker: string, { identity }: WriteOptions): PostedComment | null {
  const position = (item.fields.comments as Comment[]).findIndex(
    ({ author, text }) => author === (identity ?? OWN_NAME) && hasMarker(text, marker),
  );
  return position === -1 ? null : { id: String(position + 1), url: item.url };
}
