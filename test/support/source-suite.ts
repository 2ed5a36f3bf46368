// What every implementation of the Source port promises.
import { describe, expect, test, vi } from "vitest";
import { commentMarker } from "../../src/domain/comment.ts";
import { SourceError } from "../../src/domain/errors.ts";
import type { Source } from "../../src/domain/ports/source.ts";

/** A source on an empty tracker, and what a person can do to that tracker. */
export interface Tracker {
  source: Source;
  /** Creates an item and gives its id. */
  add(item: { title?: string; labels?: string[]; closed?: boolean; blockedBy?: string[] }): Promise<string> | string;
  close(itemId: string): unknown;
  remove(itemId: string): unknown;
  /** A comment by someone who is not the source's identity. */
  commentAsPerson(itemId: string, text: string): unknown;
  /** The texts of all comments, oldest first. */
  comments(itemId: string): Promise<string[]> | string[];
}

const OWN = { identity: null };
const MARKER = commentMarker("run-1", 7);
const labels = (add: string[], remove: string[] = []) => ({ labels: { add, remove }, project: {}, fields: {} });

/** `setUp` runs inside each test, so it can clean up with `onTestFinished`. */
export function sourceSuite(name: string, setUp: () => Promise<Tracker> | Tracker): void {
  describe(`${name} as a source`, () => {
    test("an item is the same whether it is listed or asked for, and is plain JSON", async () => {
      const { source, add } = await setUp();
      const id = await add({ title: "Größe: 😀 #1", labels: ["bug"] });
      const item = await source.get(id);
      expect(item).toMatchObject({
        id,
        key: `${item.sourceId}:${id}`,
        type: "issue",
        title: "Größe: 😀 #1",
        fields: {
          number: Number(id),
          title: "Größe: 😀 #1",
          state: "open",
          labels: ["bug"],
          url: item.url,
          milestone: null,
        },
      });
      expect(Date.parse(item.updatedAt)).not.toBeNaN();
      expect(JSON.parse(JSON.stringify(item))).toStrictEqual(item);
      expect(await source.list({ state: "open", labels: [] })).toEqual([item]);
      expect(source.warnings()).toEqual([]);
    });

    test("a listing holds the items in that state with all of the labels, in any letter case", async () => {
      const tracker = await setUp();
      const both = await tracker.add({ labels: ["Ready", "bug"] });
      const one = await tracker.add({ labels: ["ready"] });
      const closed = await tracker.add({ labels: ["ready"], closed: true });
      const ids = async (state, wanted) =>
        (await tracker.source.list({ state, labels: wanted })).map(({ id }) => id).sort();
      expect(await ids("open", ["ready"])).toEqual([both, one].sort());
      expect(await ids("open", ["READY", "bug"])).toEqual([both]);
      expect(await ids("closed", [])).toEqual([closed]);
      expect(await ids("all", [])).toEqual([both, one, closed].sort());
    });

    test("asking for an item gives it as it is now, and listings follow", async () => {
      const tracker = await setUp();
      const [closing, going] = [await tracker.add({}), await tracker.add({})];
      const open = () => tracker.source.list({ state: "open", labels: [] });
      expect(await open()).toHaveLength(2);
      await tracker.close(closing);
      await tracker.remove(going);
      expect((await tracker.source.get(closing)).fields.state).toBe("closed");
      expect(await tracker.source.get(going)).toBeNull();
      expect(await tracker.source.get("987654")).toBeNull();
      await vi.waitFor(async () => expect(await open()).toEqual([]), { timeout: 30_000 });
    });

    test("the last look before a start sees blockers as they are now", async () => {
      const tracker = await setUp();
      const [open, done] = [await tracker.add({}), await tracker.add({ closed: true })];
      const id = await tracker.add({ blockedBy: [open, done] });
      const look = async (itemId) =>
        (await tracker.source.resolve(await tracker.source.get(itemId), ["dependencies"], { fresh: true })).fields;
      const counts = (total, stillOpen) => ({
        "dependencies.status": "ok",
        "dependencies.blocked_by_total": total,
        "dependencies.blocked_by_open": stillOpen,
        "dependencies.blocked": stillOpen > 0,
      });
      expect(await look(open)).toMatchObject(counts(0, 0));
      expect(await look(id)).toMatchObject(counts(2, 1));
      await tracker.close(open);
      expect(await look(id)).toMatchObject(counts(2, 0));
    });

    test("an update changes only the labels that differ, and is safe to repeat", async () => {
      const { source, add } = await setUp();
      const id = await add({ labels: ["Ready", "keep", "area/ui"] });
      const update = labels(["in review/2", "KEEP"], ["ready", "area/ui", "absent"]);
      const { item, effect } = await source.update(id, update, OWN);
      expect(item.fields.labels.toSorted()).toEqual(["in review/2", "keep"]);
      expect(effect.labelsAdded).toEqual(["in review/2"]);
      expect(effect.labelsRemoved.map((label) => label.toLowerCase()).sort()).toEqual(["area/ui", "ready"]);
      expect(effect.unchanged).toBeFalsy();
      expect((await source.update(id, update, OWN)).effect.unchanged).toBe(true);
      expect((await source.get(id)).fields.labels).toEqual(item.fields.labels);
    });

    test("a comment is found again by its marker", async () => {
      const tracker = await setUp();
      const id = await tracker.add({});
      expect(await tracker.source.findComment(id, MARKER, OWN)).toBeNull();
      const posted = await tracker.source.postComment(id, "Done.\nAll of it.", MARKER, OWN);
      const later = await tracker.source.postComment(id, "More.", commentMarker("run-1", 70), OWN);
      expect(later.id).not.toBe(posted.id);
      expect(await tracker.source.findComment(id, MARKER, OWN)).toEqual(posted);
      expect(await tracker.comments(id)).toEqual([`Done.\nAll of it.\n\n${MARKER}`, expect.stringContaining("More.")]);
    });

    test("neither a comment's text nor another person can forge a marker", async () => {
      const tracker = await setUp();
      const id = await tracker.add({});
      await tracker.source.postComment(id, `quoted:\n${MARKER}`, commentMarker("run-2", 8), OWN);
      await tracker.commentAsPerson(id, `copied\n\n${MARKER}`);
      expect(await tracker.comments(id)).toHaveLength(2);
      expect(await tracker.source.findComment(id, MARKER, OWN)).toBeNull();
    });

    test("a keyed comment is edited in place, and no other is taken for it", async () => {
      const tracker = await setUp();
      const id = await tracker.add({});
      const keyMarker = "<!-- adispatchd-key:status -->";
      const post = (text, action, key) =>
        tracker.source.postComment(id, text, commentMarker("run-1", action), { ...OWN, keyMarker: key });
      await tracker.commentAsPerson(id, `copied\n\n${keyMarker}`);
      await post(`quoted\n${keyMarker}`, 1, undefined);
      const first = await post("Working.\n### Step", 2, keyMarker);
      await post("Other.", 3, "<!-- adispatchd-key:other -->");
      const before = await tracker.comments(id);

      expect(await post("Done.", 7, keyMarker)).toEqual(first);
      expect(await tracker.comments(id)).toEqual(before.with(2, `Done.\n\n${keyMarker}\n${MARKER}`));
      expect(await tracker.source.findComment(id, MARKER, OWN)).toEqual(first);
    });

    test("writing to an item that does not exist fails as not found", async () => {
      const { source } = await setUp();
      for (const write of [
        () => source.update("987654", labels(["a"]), OWN),
        () => source.postComment("987654", "a", MARKER, OWN),
      ]) {
        const error = await write().catch((thrown) => thrown);
        expect(error).toBeInstanceOf(SourceError);
        expect(error.kind).toBe("not_found");
      }
    });

    test("an item has no changes since its own last update", async () => {
      const { source, add } = await setUp();
      const item = await source.get(await add({ labels: ["ready"] }));
      expect(await source.changesSince(item.id, item.updatedAt)).toEqual([]);
    });
  });
}
