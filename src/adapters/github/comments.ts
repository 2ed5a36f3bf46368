import { endsWithMarker, hasMarker, markedComment } from "../../domain/comment.ts";
import { sleepUntil } from "../../domain/ports/clock.ts";
import type { Source } from "../../domain/ports/source.ts";
import { createTurns } from "../shared/turns.ts";
import { findOwn, MAX_BODY_LENGTH, type RawWriting, readAfresh, toPosted } from "./authorship.ts";
import type { Client } from "./client.ts";
import { orNull } from "./failures.ts";
import { Recent } from "./recent.ts";
import type { Repository } from "./repository.ts";

/** Limited, since the count may also take in comments that the list hides for good. */
const LAG_WAITS_MS = [1_000, 2_000, 4_000];

export function createComments(repository: Repository): Pick<Source, "postComment" | "findComment"> {
  const { clock } = repository;
  const pathOf = (itemId: string) => `${repository.issuePath(itemId)}/comments`;
  const keyed = new Recent<number>(clock);
  const inTurn = createTurns();

  async function findKeyed(client: Client, itemId: string, keyMarker: string, signal?: AbortSignal) {
    for (let waits = 0; ; waits++) {
      const listed = await readAfresh(repository, client, pathOf(itemId), signal);
      const found = await findOwn(client, listed, (body) => hasMarker(body, keyMarker));
      const wait = LAG_WAITS_MS[waits];
      if (found || wait === undefined) return found?.id;
      const issue = await client.request({ path: repository.issuePath(itemId), signal, urgent: true });
      if ((issue.body as { comments: number }).comments <= listed.length) return undefined;
      await sleepUntil(clock, clock.now() + wait);
    }
  }

  return {
    async postComment(itemId, text, marker, { identity, keyMarker, signal }) {
      const body = { body: markedComment(text, keyMarker ? `${keyMarker}\n${marker}` : marker, MAX_BODY_LENGTH) };
      const client = repository.clientOf(identity);
      const add = () => client.request({ method: "POST", path: pathOf(itemId), body, once: true, signal });
      if (!keyMarker) return toPosted((await add()).body as RawWriting);

      // Someone may have deleted it.
      const edit = (id: number | undefined) =>
        id === undefined
          ? null
          : orNull(client.request({ method: "PATCH", path: `${repository.path}/issues/comments/${id}`, body, signal }));
      const key = JSON.stringify([client.identity.id, itemId, keyMarker]);
      const write = async () => {
        const reply =
          (await edit(keyed.get(key))) ??
          (await edit(await findKeyed(client, itemId, keyMarker, signal))) ??
          (await add());
        const comment = reply.body as RawWriting;
        keyed.set(key, comment.id);
        return toPosted(comment);
      };
      return inTurn(key, write, signal);
    },

    async findComment(itemId, marker, { identity, signal }) {
      const client = repository.clientOf(identity);
      const comments = await readAfresh(repository, client, pathOf(itemId), signal);
      const found = await findOwn(client, comments, (body) => endsWithMarker(body, marker));
      return found && toPosted(found);
    },
  };
}
