import type { Identity } from "../../domain/config/types.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import { type App, createApp } from "./app.ts";
import { type Api, exchange, type Exchange, type Reply } from "./exchange.ts";
import { accepted, isRateLimit, retryingOutages } from "./failures.ts";
import type { Queue } from "./queue.ts";
import type { Secrets } from "./secrets.ts";
import { givenToken, installationTokens, type Tokens } from "./tokens.ts";

const RATE_LIMIT_RETRIES = 2;

interface Request extends CallOptions, Pick<Exchange, "body" | "etag"> {
  method?: Exchange["method"];
  /** Below the API's address, with its query. */
  path: string;
  /** Default: every method but GET. */
  writes?: boolean;
  /** Sending it twice would do its work twice. */
  once?: boolean;
}

/** GitHub as one identity sees it. */
export interface Client {
  identity: Identity;
  api: Api;
  /** `null` for an identity that is only a token. */
  app: App | null;
  tokens: Tokens;
  /** Gives a 2xx or a 304, and throws everything else as a `SourceError`. */
  request(request: Request): Promise<Reply>;
  /** The account that its comments and labels appear under. */
  login(): Promise<string>;
}

export function createClient(
  identity: Identity,
  api: Api,
  deps: { clock: Clock; logger: Logger; secrets: Secrets; queue: Queue },
): Client {
  const app = identity.type === "github_app" ? createApp(identity, api, deps) : null;
  const tokens =
    identity.type === "github_token" ? givenToken(identity, deps.secrets) : installationTokens(identity.id, app!, deps);
  let login: Promise<string> | null = null;

  async function attempt({ method = "GET", path, writes = method !== "GET", ...rest }: Request): Promise<Reply> {
    const resource = path === "/graphql" ? "graphql" : "core";
    // GitHub Enterprise Server has REST at /api/v3, and GraphQL at /api/graphql.
    const basePath = resource === "graphql" ? api.basePath.replace(/\/v3$/, "") : api.basePath;
    const request = { ...rest, method, writes, path: basePath + path };
    const urgent = writes || rest.urgent === true;
    const ticket = { resource, route: routeOf(path), writes, urgent, signal: rest.signal } as const;

    // A 401 and a rate limit both mean that nothing was done, so even a comment may be sent again.
    let mayRenew = app !== null;
    let waitsLeft = RATE_LIMIT_RETRIES;
    for (;;) {
      const token = await tokens.current();
      const reply = await deps.queue.send(ticket, () => exchange(api, { ...request, token }));
      if (reply.status === 401) tokens.drop(token);
      if (reply.status === 401 && mayRenew) mayRenew = false;
      else if (!isRateLimit(reply) || waitsLeft-- === 0) return accepted(reply, request, identity.id);
    }
  }

  const request = (wanted: Request) =>
    wanted.once ? attempt(wanted) : retryingOutages(deps.clock, () => attempt(wanted), wanted.signal);

  async function readLogin(): Promise<string> {
    return app ? app.login() : ((await request({ path: "/user", urgent: true })).body as { login: string }).login;
  }

  return {
    identity,
    api,
    app,
    tokens,
    request,
    login: () =>
      (login ??= readLogin().catch((error) => {
        login = null;
        throw error;
      })),
  };
}

/** `/repos/o/r/issues/7/events?page=2` gives `/issues/_/events`. */
function routeOf(path: string): string {
  return path
    .replace(/\?.*/, "")
    .replace(/^\/(?:repos\/[^/]+|repositories)\/[^/]+/, "")
    .replace(/^(\/[^/]+)\/[^/]+/, "$1/_");
}
