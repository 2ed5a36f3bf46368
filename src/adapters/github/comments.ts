import { endsWithMarker, markedComment } from "../../domain/comment.ts";
import type { PostedComment, Source } from "../../domain/ports/source.ts";
import type { Client } from "./client.ts";
import { sameName } from "./issue.ts";
import { listReader } from "./readers.ts";
import type { Repository } from "./repository.ts";

const MAX_COMMENT_LENGTH = 65_536;

interface RawComment {
  id: number;
  html_url: string;
  body?: string;
  user: { login: string; type: string } | null;
  performed_via_github_app?: { id: number } | null;
}

export function createComments(repository: Repository): Pick<Source, "postComment" | "findComment"> {
  const pathOf = (itemId: string) => `${repository.issuePath(itemId)}/comments`;
  return {
    async postComment(itemId, text, marker, { identity, signal }) {
      const body = { body: markedComment(text, marker, MAX_COMMENT_LENGTH) };
      const client = repository.clientOf(identity);
      const reply = await client.request({ method: "POST", path: pathOf(itemId), body, once: true, signal });
      return toPosted(reply.body as RawComment);
    },

    async findComment(itemId, marker, { identity, signal }) {
      const client = repository.clientOf(identity);
      // A reader of its own: whether a comment exists is never answered from memory.
      const read = listReader({ clock: repository.clock, reader: () => client }, (rows: RawComment[]) => [...rows]);
      for (const comment of await read(pathOf(itemId), { signal, urgent: true })) {
        if (endsWithMarker(comment.body ?? "", marker) && (await isBy(client, comment))) return toPosted(comment);
      }
      return null;
    },
  };
}

async function isBy(client: Client, { user, performed_via_github_app: app }: RawComment): Promise<boolean> {
  if (!user) return false;
  // A person can act through an App too, so the App's id alone is not enough.
  if (client.identity.type === "github_app" && app) return app.id === client.identity.appId && user.type === "Bot";
  return sameName(user.login, await client.login());
}

function toPosted(comment: RawComment): PostedComment {
  return { id: String(comment.id), url: comment.html_url };
}
