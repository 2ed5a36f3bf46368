import type { AuthSettings } from "../auth-settings.ts";
import type { Place } from "../place.ts";
import type { WrittenAuth } from "../schema/auth.ts";
import { milliseconds, refuseRepeats } from "./values.ts";

const TAKEN_HEADER =
  /^(host|cookie|origin|authorization|content-(type|length)|x-forwarded-(for|proto)|last-event-id|x-adispatch-.*)$/i;

export function resolveAuth(written: WrittenAuth, at: Place): AuthSettings {
  const mode = written.mode ?? "none";
  const users = (written.users ?? []).map(({ name, password_hash_env, role }) => ({
    name,
    passwordHashEnv: password_hash_env,
    role,
  }));
  refuseRepeats(
    users.map(({ name }) => name.toLowerCase()),
    (index) => at.key("users", index, "name"),
  );
  const trustedHeader = resolveTrustedHeader(written.trusted_header ?? {}, at.key("trusted_header"));

  const lists = [
    { usedIn: "password", count: users.length, place: at.key("users") },
    { usedIn: "trusted_header", count: trustedHeader.users.length, place: at.key("trusted_header", "users") },
  ];
  for (const { usedIn, count, place } of lists) {
    if (mode === usedIn && count === 0) place.warn("has no users, so only tokens can log in.");
    if (mode !== usedIn && count > 0 && !at.key("mode").damaged) {
      place.warn(`has no effect while auth.mode is ${mode}. Set it to ${usedIn}.`);
    }
  }
  return {
    mode,
    users,
    sessionTtlMs: milliseconds(written.session_ttl ?? "12h"),
    trustedProxies: resolveProxies(written.trusted_proxies, at.key("trusted_proxies")),
    readRequiresLogin: written.read_requires_login ?? true,
    trustedHeader,
  };
}

function resolveTrustedHeader(
  written: NonNullable<WrittenAuth["trusted_header"]>,
  at: Place,
): AuthSettings["trustedHeader"] {
  const { header = "Tailscale-User-Login", users = [] } = written;
  if (TAKEN_HEADER.test(header)) {
    at.key("header").error(`${header} already has another meaning. Name the header in which the proxy puts the login.`);
  }
  refuseRepeats(
    users.map(({ login }) => login.toLowerCase()),
    (index) => at.key("users", index, "login"),
  );
  return {
    header,
    trustedProxies: resolveProxies(written.trusted_proxies, at.key("trusted_proxies")),
    proxySecretEnv: written.proxy_secret_env ?? null,
    users,
  };
}

function resolveProxies(written: string[] | undefined, at: Place): string[] {
  written?.forEach((range, index) => {
    if (/\/0+$/.test(range)) at.key(index).warn("trusts every address. List only your proxy's.");
  });
  return written ?? ["127.0.0.1", "::1"];
}
