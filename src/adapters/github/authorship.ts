import type { PostedComment } from "../../domain/ports/source.ts";
import type { Client } from "./client.ts";
import { sameName } from "./names.ts";
import { listReader } from "./readers.ts";
import type { Repository } from "./repository.ts";

export const MAX_BODY_LENGTH = 65_536;

/** What comments, reviews and pull requests have in common. */
export interface RawWriting {
  id: number;
  html_url: string;
  body?: string | null;
  user: { login: string; type: string } | null;
  performed_via_github_app?: { id: number } | null;
}

export async function isBy(client: Client, { user, performed_via_github_app: app }: RawWriting): Promise<boolean> {
  if (!user) return false;
  // A person can act through an App too, so the App's id alone is not enough.
  if (client.identity.type === "github_app" && app) return app.id === client.identity.appId && user.type === "Bot";
  return sameName(user.login, await client.login());
}

/** With a reader of its own: whether we have written something is never answered from memory. */
export function readAfresh<T = RawWriting>({ clock }: Repository, client: Client, path: string, signal?: AbortSignal) {
  return listReader({ clock, reader: () => client }, (rows: T[]) => [...rows])(path, { signal, urgent: true });
}

export async function findOwn(client: Client, writings: RawWriting[], test: (body: string) => boolean) {
  for (const writing of writings) if (test(writing.body ?? "") && (await isBy(client, writing))) return writing;
  return null;
}

export function toPosted(writing: RawWriting): PostedComment {
  return { id: String(writing.id), url: writing.html_url };
}
