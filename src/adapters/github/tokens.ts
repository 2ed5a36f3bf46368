import type { Identity } from "../../domain/config/types.ts";
import { MINUTE } from "../../domain/duration.ts";
import { SourceError } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import type { App, MintedToken } from "./app.ts";
import { placeName, type Secrets, unwrapped } from "./secrets.ts";

const RENEW_BEFORE_MS = 5 * MINUTE;

/** The token that the daemon itself uses for an identity. */
export interface Tokens {
  current(): Promise<string>;
  /** GitHub has refused it. */
  drop(token: string): void;
}

export function installationTokens(
  identity: string,
  app: App,
  { clock, logger, secrets }: { clock: Clock; logger: Logger; secrets: Secrets },
): Tokens {
  let held: MintedToken | null = null;
  let minting: Promise<string> | null = null;
  const live = new Set<MintedToken>();

  async function renew(): Promise<string> {
    held = await app.mint();
    for (const old of live) {
      if (old.expiresAt > clock.now()) continue;
      live.delete(old);
      secrets.known.delete(old.token);
    }
    live.add(held);
    secrets.known.add(held.token);
    logger.info("Obtained GitHub installation token", { identity, expiresAt: new Date(held.expiresAt).toISOString() });
    return held.token;
  }

  return {
    async current() {
      if (held && clock.now() < held.expiresAt - RENEW_BEFORE_MS) return held.token;
      return (minting ??= renew().finally(() => (minting = null)));
    },
    drop(token) {
      if (held?.token === token) held = null;
    },
  };
}

/** Read at each use, so that a file which something else renews keeps working. */
export function givenToken(identity: Extract<Identity, { type: "github_token" }>, secrets: Secrets): Tokens {
  const purpose = `the token of identity "${identity.id}"`;
  return {
    async current() {
      const token = unwrapped(await secrets.read(identity.token, purpose));
      secrets.known.add(token);
      if (/^[!-~]+$/.test(token)) return token;
      throw new SourceError("auth", `Cannot use ${purpose}: ${placeName(identity.token)} holds more than a token.`);
    },
    drop() {},
  };
}
