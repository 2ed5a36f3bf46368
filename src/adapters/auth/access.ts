import type { AuditEntry } from "../../domain/api/replies.ts";
import type { AuthSettings } from "../../domain/config/auth-settings.ts";
import { messageOf, Refusal } from "../../domain/errors.ts";
import type { Access } from "../../domain/ports/access.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import { accessFolder } from "./access-folder.ts";
import { appendToAuditTrail, readAuditTrail } from "./audit-trail.ts";
import { Changes } from "./changes.ts";
import { identify, loginOf, type Realm, userNamed } from "./identify.ts";
import { LocalTokens } from "./local-tokens.ts";
import { useLoginLink } from "./login-links.ts";
import { NamedTokens } from "./named-tokens.ts";
import { isPassword, parsePasswordHash } from "./passwords.ts";
import { digest } from "./secrets.ts";
import { type Session, Sessions } from "./sessions.ts";
import { Throttle } from "./throttle.ts";
import { Proxies } from "./visitor.ts";

const FAILURES_PER_ADDRESS = 10;
const FAILURES_PER_NAME = 20;

type Proven = Pick<Session, "via" | "name" | "basis">;
type Address = { url: string; port: number };

interface Dependencies {
  dataDir: string;
  env: NodeJS.ProcessEnv;
  logger: Logger;
  /** Gives the same object until the config is reloaded. */
  settings(): AuthSettings;
}

export function createAccess({ dataDir, env, logger, settings }: Dependencies) {
  const local = new LocalTokens(dataDir);
  const stores = { env, local, tokens: new NamedTokens(dataDir), sessions: new Sessions(dataDir) };
  const throttle = new Throttle();
  const changes = new Changes();
  let current: Realm | undefined;
  let listening: Address | null = null;

  function realm(): Realm {
    const latest = settings();
    if (current?.settings === latest) return current;
    const { trustedProxies } = latest.mode === "trusted_header" ? latest.trustedHeader : latest;
    current = { ...stores, settings: latest, proxies: new Proxies(trustedProxies) };
    for (const problem of missingSecrets(latest, env)) logger.warn(problem);
    publishLocalTokens();
    changes.follow(latest.mode === "none" ? null : accessFolder(dataDir));
    return current;
  }

  function publishLocalTokens(): void {
    try {
      if (listening && settings().mode !== "none") local.write(listening);
      else local.remove();
    } catch (error) {
      // A full disk must not keep the daemon from its workers.
      logger.warn(`Could not update the local tokens, so commands may need --token: ${messageOf(error)}`);
    }
  }

  async function provePassword(name: string, password: string): Promise<Proven | null> {
    const user = userNamed(settings(), name);
    const stored = (user && env[user.passwordHashEnv]) ?? "";
    const fits = await throttle.inTurn(() => isPassword(password, parsePasswordHash(stored)));
    return fits && user ? { via: "password", name: user.name, basis: digest(stored) } : null;
  }

  function proveToken(token: string): Proven | null {
    const named = stores.tokens.check(token);
    if (named) return { via: "token", name: named.name, basis: named.hash };
    return useLoginLink(dataDir, token) ? { via: "link", name: "", basis: "" } : null;
  }

  const access: Access = {
    identify: (visitor) => identify(realm(), visitor),

    async logIn(visitor, proof) {
      const { proxies, settings: current } = realm();
      if (current.mode === "none") throw new Refusal("login_not_enabled", "There is no login: auth.mode is none.");
      const address = proxies.addressOf(visitor);
      const isToken = "token" in proof;
      // Counted apart, so that someone guessing passwords cannot lock out a login link.
      const limits: [string, number][] = [[`${isToken ? "token" : "password"} ${address}`, FAILURES_PER_ADDRESS]];
      if (!isToken) limits.push([`name ${proof.name.trim().toLowerCase()}`, FAILURES_PER_NAME]);
      const forgive = throttle.attempt(limits);

      const proven = isToken ? proveToken(proof.token.trim()) : await provePassword(proof.name.trim(), proof.password);
      const session = proven && { ...proven, createdAt: Date.now(), expiresAt: Date.now() + current.sessionTtlMs };
      const login = session && loginOf(realm(), session);
      if (!login) {
        // What was typed as an unknown name may be a password.
        const user = isToken ? undefined : userNamed(current, proof.name.trim())?.name;
        logger.warn(`A login from ${address} failed.`, { address, user });
        const message = isToken ? "The token or link is wrong, used up or expired." : "The name or password is wrong.";
        throw new Refusal("invalid_credentials", message);
      }
      forgive();
      return { login, cookie: stores.sessions.replace(visitor, session, proxies.usesHttps(visitor)) };
    },
    logOut: (visitor) => ({ cookie: stores.sessions.replace(visitor, null, realm().proxies.usesHttps(visitor)) }),
    watch: (listener) => changes.listen(listener),
    followConfig: () => void realm(),

    record(visitor, { user, role, via }, deed) {
      const address = realm().proxies.addressOf(visitor) || null;
      const entry: AuditEntry = { time: new Date().toISOString(), user, role, via, address, ...deed };
      try {
        appendToAuditTrail(dataDir, entry);
      } catch (error) {
        logger.error(`Could not add to the audit trail: ${messageOf(error)}`, { entry });
      }
      return entry;
    },
    auditTrail: (page) => readAuditTrail(dataDir, page),
  };

  return {
    access,
    /** Leaves the local tokens in the data directory, and gives a function that takes them back. */
    listenOn(address: Address): () => void {
      listening = address;
      current = undefined;
      realm();
      return () => {
        listening = null;
        publishLocalTokens();
      };
    },
  };
}

function missingSecrets({ mode, users, trustedHeader: { proxySecretEnv } }: AuthSettings, env: NodeJS.ProcessEnv) {
  if (mode === "trusted_header" && proxySecretEnv !== null && !env[proxySecretEnv]?.trim()) {
    return [`Nobody can log in through the proxy: $${proxySecretEnv} is not set. Set it and restart the daemon.`];
  }
  return users
    .filter(({ passwordHashEnv }) => mode === "password" && !parsePasswordHash(env[passwordHashEnv]))
    .map(
      ({ name, passwordHashEnv }) =>
        `${name} cannot log in: $${passwordHashEnv} holds no password hash. Set it to the output of "adispatch auth hash-password" and restart the daemon.`,
    );
}
