// Who a request is from.
import type { AuthSettings } from "../../domain/config/auth-settings.ts";
import { Refusal } from "../../domain/errors.ts";
import type { Caller, Login, Visitor } from "../../domain/ports/access.ts";
import type { LocalTokens } from "./local-tokens.ts";
import { type NamedToken, type NamedTokens, TOKEN_PREFIX } from "./named-tokens.ts";
import { digest, isSameSecret } from "./secrets.ts";
import type { Session, Sessions } from "./sessions.ts";
import { header, isLocal, type Proxies } from "./visitor.ts";

/** All that a login is checked against. */
export interface Realm {
  settings: AuthSettings;
  proxies: Proxies;
  env: NodeJS.ProcessEnv;
  local: LocalTokens;
  tokens: NamedTokens;
  sessions: Sessions;
}

const NO_LOGIN_NEEDED: Caller = { login: null, role: "admin" };

export function identify(realm: Realm, visitor: Visitor): Caller {
  const { mode, readRequiresLogin } = realm.settings;
  if (mode === "none") return NO_LOGIN_NEEDED;
  const byToken = byControlToken(realm, visitor) ?? byBearerToken(realm, visitor);
  // A program with a revoked token must hear of it, even where anyone may read.
  if (byToken instanceof Refusal) return { login: null, role: null, refusal: byToken };

  const session = byToken ? null : realm.sessions.find(visitor);
  const found = byToken ?? (session && loginOf(realm, session)) ?? byTrustedHeader(realm, visitor);
  if (found && !(found instanceof Refusal)) return { login: found, role: found.role };
  return { login: null, role: readRequiresLogin ? null : "viewer", refusal: found ?? undefined };
}

/** The role is looked up each time, so a session never outlives the user or token behind it. */
export function loginOf({ settings, tokens, env }: Realm, session: Session): Login | null {
  const expiresAt = Math.min(session.expiresAt, session.createdAt + settings.sessionTtlMs);
  if (!(expiresAt > Date.now())) return null;
  if (session.via === "link") return { user: "owner", role: "admin", via: "link", expiresAt };
  if (session.via === "token") {
    const token = tokens.named(session.name);
    return token?.hash === session.basis ? { ...tokenLogin(token), expiresAt } : null;
  }
  const user = userNamed(settings, session.name);
  if (!user || digest(env[user.passwordHashEnv] ?? "") !== session.basis) return null;
  return { user: user.name, role: user.role, via: "password", expiresAt };
}

export function userNamed({ mode, users }: AuthSettings, name: string) {
  return mode === "password" ? users.find((user) => user.name.toLowerCase() === name.toLowerCase()) : undefined;
}

function tokenLogin({ name, role }: NamedToken): Login {
  return { user: `token:${name}`, role, via: "token" };
}

function byControlToken({ local }: Realm, visitor: Visitor): Login | Refusal | null {
  const token = header(visitor, "x-adispatch-control-token");
  if (token === undefined) return null;
  if (!isLocal(visitor)) {
    return new Refusal("control_token_not_local", "The control token works only on the daemon's own machine.");
  }
  if (isSameSecret(token, local.control)) return { user: "control-token", role: "operator", via: "control_token" };
  return new Refusal("invalid_control_token", "The control token is wrong. Each start of the daemon writes a new one.");
}

function byBearerToken({ settings, local, tokens }: Realm, visitor: Visitor): Login | Refusal | null {
  const token = /^bearer +(.*)$/i.exec(header(visitor, "authorization") ?? "")?.[1];
  // A proxy that logs people in may pass on a token of its own.
  if (token === undefined || (settings.mode === "trusted_header" && !token.startsWith(TOKEN_PREFIX))) return null;
  if (isLocal(visitor) && isSameSecret(token, local.cli)) return { user: "cli", role: "admin", via: "cli" };
  const named = tokens.check(token);
  return named ? tokenLogin(named) : unauthenticated("The token is wrong or was revoked.");
}

function byTrustedHeader({ settings, proxies, env }: Realm, visitor: Visitor): Login | Refusal | null {
  if (settings.mode !== "trusted_header") return null;
  const { header: name, proxySecretEnv, users } = settings.trustedHeader;
  if (!proxies.passedOn(visitor)) {
    return unauthenticated("The request did not come through a proxy in auth.trusted_header.trusted_proxies.");
  }
  if (proxySecretEnv !== null) {
    const secret = env[proxySecretEnv]?.trim();
    if (!secret || !isSameSecret(header(visitor, "x-adispatch-proxy-secret") ?? "", secret)) {
      return unauthenticated("The request does not have the proxy's secret in X-Adispatch-Proxy-Secret.");
    }
  }
  // Node reads a header's bytes as Latin-1.
  const login = Buffer.from(header(visitor, name.toLowerCase()) ?? "", "latin1").toString();
  if (!login) return unauthenticated(`The request has no ${name} header. Open the daemon through its proxy.`);
  const user = users.find((each) => each.login.toLowerCase() === login.toLowerCase());
  if (user) return { user: user.login, role: user.role, via: "trusted_header" };
  return new Refusal("forbidden", `${login} is not listed in auth.trusted_header.users.`);
}

function unauthenticated(message: string): Refusal {
  return new Refusal("authentication_required", message);
}
