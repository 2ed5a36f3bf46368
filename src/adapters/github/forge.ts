import type { Forge } from "../../domain/ports/forge.ts";
import type { Client } from "./client.ts";
import { sameName, segment } from "./names.ts";
import type { PullRequests } from "./pull-requests.ts";
import type { Repository } from "./repository.ts";
import { createReviews } from "./reviews.ts";
import { pullUpserter } from "./upsert-pull.ts";

/** github.com and ghe.com have their API on a host of its own; an Enterprise Server has it under a path. */
export function webOriginOf(apiOrigin: string): string {
  return apiOrigin.replace(/\/\/api\.(github\.com|[^.]+\.ghe\.com)$/, "//$1");
}

export function createForge(repository: Repository, pulls: PullRequests, activity: Forge["activity"]): Forge {
  const { owner, repository: name } = repository.config;
  const urlFor = ({ api }: Client) => `${webOriginOf(api.origin)}/${segment(owner)}/${segment(name)}.git`;
  const authors = new Map<Client, { name: string; email: string }>();

  return {
    ...createReviews(repository),
    upsertPullRequest: pullUpserter(repository),
    activity,
    remoteUrl: () => urlFor(repository.reader()),

    async remote({ identity }) {
      const client = repository.clientOf(identity);
      return { url: urlFor(client), token: await client.tokens.current() };
    },

    async commitAuthor({ identity, signal }) {
      const client = repository.clientOf(identity);
      const known = authors.get(client);
      if (known) return known;
      const login = await client.login();
      const reply = await client.request({ path: `/users/${segment(login)}`, signal, urgent: true });
      const { hostname } = new URL(urlFor(client));
      const author = { name: login, email: `${(reply.body as { id: number }).id}+${login}@users.noreply.${hostname}` };
      authors.set(client, author);
      return author;
    },

    async pullRequestHead(itemId, options) {
      const pull = await pulls.readPull(`${repository.path}/pulls/${segment(itemId)}`, options);
      return {
        branch: pull.headRef,
        base: pull.baseRef,
        isFork: !sameName(pull.headRepository ?? "", repository.name),
      };
    },
  };
}
