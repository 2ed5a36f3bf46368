import type { AuditEntry } from "../api/replies.ts";
import type { Refusal } from "../errors.ts";
import type { Role } from "../roles.ts";

/** What a request shows of its sender. Header names are in lower case. */
export interface Visitor {
  headers: Record<string, string | string[] | undefined>;
  socket: { remoteAddress?: string; localAddress?: string };
}

export interface Login {
  user: string;
  role: Role;
  via: AuditEntry["via"];
  /** Of a session, in epoch ms. */
  expiresAt?: number;
}

export interface Caller {
  login: Login | null;
  /** Without a login, what anyone may do. */
  role: Role | null;
  /** Why what the visitor showed is no login. */
  refusal?: Refusal;
}

/** Who may use the API. It follows the daemon's current config. */
export interface Access {
  /** Runs for every request, and never throws. */
  identify(visitor: Visitor): Caller;
  /** `cookie` is the value of a `Set-Cookie` header. */
  logIn(
    visitor: Visitor,
    proof: { name: string; password: string } | { token: string },
  ): Promise<{ login: Login; cookie: string }>;
  logOut(visitor: Visitor): { cookie: string };
  /** Calls back whenever someone may have lost a login. Returns a function that stops it. */
  watch(listener: () => void): () => void;
  /** Applies a reloaded config now, instead of at the next request. */
  followConfig(): void;

  /** Never throws: what it records has already happened. */
  record(visitor: Visitor, login: Login, deed: Pick<AuditEntry, "action" | "input" | "error">): AuditEntry;
  /** Newest first. */
  auditTrail(page: { limit: number; offset: number }): Promise<AuditEntry[]>;
}
