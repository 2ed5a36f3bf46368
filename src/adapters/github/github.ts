import type { Finding } from "../../domain/checkup.ts";
import type { Config, GithubSourceConfig, Identity } from "../../domain/config/types.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Credentials } from "../../domain/ports/credentials.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import type { Quota, Source } from "../../domain/ports/source.ts";
import { createClients } from "./clients.ts";
import { createCredentials } from "./credentials.ts";
import { createSecrets } from "./secrets.ts";
import { createSource, type GithubSource } from "./source.ts";
import type { WebhookListener } from "./webhooks.ts";

interface Github {
  openSource(config: GithubSourceConfig, identities: Record<string, Identity>): Source;
  credentials: Credentials;
  /** Of every installation or token that has been used, as its last reply told them. Asks GitHub nothing. */
  quotas(): Quota[];
  checkSource(source: GithubSourceConfig, config: Config): Promise<Finding[]>;
  /** Feeds the `watch` listeners of all sources, opened before or after. Throws if the secret or port is not there. */
  listenForWebhooks(settings: NonNullable<Config["webhooks"]>): Promise<WebhookListener>;
}

export function createGithub(deps: { clock: Clock; logger: Logger; env: NodeJS.ProcessEnv }): Github {
  const secrets = createSecrets(deps.env);
  const clients = createClients({ ...deps, secrets });
  const sources = new Map<string, GithubSource>();

  return {
    credentials: createCredentials(clients, secrets),
    quotas: clients.quotas,

    openSource(config, identities) {
      const key = JSON.stringify([config, identities]);
      return sources.getOrInsertComputed(key, () => createSource(config, identities, { clock: deps.clock, clients }));
    },

    checkSource: async (source, config) =>
      (await import("./checkup.ts")).checkSource(source, config, { clients, clock: deps.clock }),

    async listenForWebhooks({ host, port, secretEnv }) {
      const secret = await secrets.read({ env: secretEnv }, "the webhook secret");
      const { serveWebhooks } = await import("./webhooks.ts");
      return serveWebhooks({ host, port, secret }, (cue) => sources.forEach((source) => source.take(cue)), deps.logger);
    },
  };
}
