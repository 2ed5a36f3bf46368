import { createPrivateKey } from "node:crypto";
import type { Identity } from "../../domain/config/types.ts";
import { SourceError } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import { type Api, exchange, type Reply } from "./exchange.ts";
import { accepted, retryingOutages } from "./failures.ts";
import { placeName, type Secrets, unwrapped } from "./secrets.ts";

type AppIdentity = Extract<Identity, { type: "github_app" }>;
export type App = ReturnType<typeof createApp>;

export interface MintedToken {
  token: string;
  expiresAt: number;
}

/** What a GitHub App does in its own name, with a JWT. */
export function createApp(identity: AppIdentity, api: Api, { clock, secrets }: { clock: Clock; secrets: Secrets }) {
  const installation = `/app/installations/${identity.installationId}`;
  /** How far GitHub's clock is ahead of ours. */
  let skewMs = 0;

  async function privateKey(): Promise<string> {
    const purpose = `the private key of identity "${identity.id}"`;
    const pem = unwrapped(await secrets.read(identity.privateKey, purpose));
    secrets.known.add(pem);
    if (isRsaKey(pem)) return pem;
    const problem = `${placeName(identity.privateKey)} holds no RSA private key`;
    throw new SourceError("auth", `Cannot use ${purpose}: ${problem}. Give it the whole .pem file from GitHub.`);
  }

  async function jwt(): Promise<string> {
    const [{ createAppAuth }, key] = await Promise.all([import("@octokit/auth-app"), privateKey()]);
    // The library counts from the system's time and backdates by 30 s; GitHub advises 60.
    const timeDifference = Math.round((clock.now() + skewMs - Date.now()) / 1000) - 30;
    return (await createAppAuth({ appId: identity.appId, privateKey: key, timeDifference })({ type: "app" })).token;
  }

  function adoptClockOf(reply: Reply): boolean {
    const observed = Date.parse(reply.headers.date ?? "") - clock.now();
    const differs = Math.abs(observed - skewMs) > 30_000;
    if (differs) skewMs = observed;
    return differs;
  }

  function call<T>(method: "GET" | "POST", path: string, body?: object): Promise<T> {
    // A token whose reply is lost was seen by nobody, so minting is safe to repeat.
    const request = { method, path: api.basePath + path, body, writes: false };
    const send = async () => exchange(api, { ...request, token: await jwt() });
    return retryingOutages(clock, async () => {
      const reply = await send();
      const skewed = reply.status === 401 && adoptClockOf(reply);
      return accepted(skewed ? await send() : reply, request, identity.id).body as T;
    });
  }

  return {
    /** Always a new token: the library's cache would hand two jobs the same one, or one about to run out. */
    async mint(scope: { repositories?: string[]; permissions?: Record<string, string> } = {}): Promise<MintedToken> {
      const minted = await call<{ token: string; expires_at: string }>("POST", `${installation}/access_tokens`, scope);
      return { token: minted.token, expiresAt: Date.parse(minted.expires_at) - skewMs };
    },
    revoke(token: string): Promise<void> {
      const request = { method: "DELETE", path: `${api.basePath}/installation/token`, token, writes: true } as const;
      return retryingOutages(clock, async () => {
        const reply = await exchange(api, request);
        if (reply.status !== 401) accepted(reply, request, identity.id);
      });
    },
    login: async () => `${(await call<{ slug: string }>("GET", "/app")).slug}[bot]`,
    /** What the installation has been granted, such as `{ issues: "write" }`. */
    permissions: async () => (await call<{ permissions: Record<string, string> }>("GET", installation)).permissions,
    /** The user or organization that it is installed on. */
    account: async () => (await call<{ account: { login: string } }>("GET", installation)).account.login,
  };
}

function isRsaKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === "rsa";
  } catch {
    return false;
  }
}
