import { isLoopback } from "../api/address.ts";
import type { Role } from "../roles.ts";

export interface AuthSettings {
  mode: "none" | "token" | "password" | "trusted_header";
  users: { name: string; passwordHashEnv: string; role: Role }[];
  sessionTtlMs: number;
  /** Addresses and CIDR ranges. */
  trustedProxies: string[];
  readRequiresLogin: boolean;
  trustedHeader: {
    header: string;
    trustedProxies: string[];
    proxySecretEnv: string | null;
    users: { login: string; role: Role }[];
  };
}

/** Why the API may not listen on `host`, or `null` if it may. */
export function openBindProblem(host: string, { mode }: AuthSettings): string | null {
  if (mode !== "none" || isLoopback(host)) return null;
  return `Listening on "${host}" with no login would let other machines start workers. Set auth.mode to token, or listen on 127.0.0.1.`;
}
