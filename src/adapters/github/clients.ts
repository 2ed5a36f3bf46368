import type { Identity } from "../../domain/config/types.ts";
import { SourceError } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import type { Quota } from "../../domain/ports/source.ts";
import { type Client, createClient } from "./client.ts";
import type { Api } from "./exchange.ts";
import { createQueue, type Queue } from "./queue.ts";
import type { Secrets } from "./secrets.ts";

const DEFAULT_API_URL = "https://api.github.com";
const DEFAULT_API_VERSION = "2026-03-10";

export type Clients = ReturnType<typeof createClients>;

/** One client for each identity, and one queue for all identities that share a quota. */
export function createClients(deps: { clock: Clock; logger: Logger; env: NodeJS.ProcessEnv; secrets: Secrets }) {
  const clients = new Map<string, Client>();
  const queues = new Map<string, { queue: Queue; identities: Set<string> }>();

  function apiOf(identity: Identity): Api {
    const url = URL.parse(identity.apiUrl ?? (deps.env.GITHUB_API_URL?.trim() || DEFAULT_API_URL));
    if (!url || !/^https?:$/.test(url.protocol)) {
      const setting = identity.apiUrl === null ? "GITHUB_API_URL" : `The api_url of identity "${identity.id}"`;
      throw new SourceError("invalid", `${setting} must be an http(s) address, such as ${DEFAULT_API_URL}.`);
    }
    const basePath = url.pathname.replace(/\/+$/, "");
    return { origin: url.origin, basePath, version: identity.apiVersion ?? DEFAULT_API_VERSION };
  }

  function queueOf(identity: Identity, api: Api): Queue {
    const key = JSON.stringify([api.origin, identity.type === "github_app" ? identity.installationId : identity.token]);
    const shared = queues.getOrInsertComputed(key, () => ({
      queue: createQueue(deps.clock),
      identities: new Set<string>(),
    }));
    shared.identities.add(identity.id);
    return shared.queue;
  }

  return {
    get(id: string, identities: Record<string, Identity>): Client {
      const identity = Object.hasOwn(identities, id) ? identities[id] : undefined;
      if (!identity) throw new SourceError("auth", `There is no identity "${id}". Add it to identities.yaml.`);
      return clients.getOrInsertComputed(JSON.stringify(identity), () => {
        const api = apiOf(identity);
        return createClient(identity, api, { ...deps, queue: queueOf(identity, api) });
      });
    },
    quotas: (): Quota[] =>
      [...queues.values()].flatMap(({ queue, identities }) =>
        queue.quotas().map((quota) => ({ identities: [...identities], ...quota })),
      ),
  };
}
