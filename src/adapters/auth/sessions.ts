import type { Visitor } from "../../domain/ports/access.ts";
import { Entries } from "./access-folder.ts";
import { digest, newSecret } from "./secrets.ts";
import { header } from "./visitor.ts";

const COOKIE = "adispatch_session";
const IN_COOKIES = new RegExp(`(?:^|;)\\s*${COOKIE}=([0-9a-f.]+)`);
const SESSIONS_PER_USER = 50;
/** Browsers keep one cookie for all ports of a host, so it holds the ids of a few daemons side by side. */
const IDS_PER_COOKIE = 5;
/** The longest `session_ttl`. Each daemon ends its own sessions, whatever the cookie says. */
const COOKIE_SECONDS = 30 * 86_400;

export interface Session {
  via: "password" | "token" | "link";
  name: string;
  /** A digest of what it was opened with, so that a new password or token of the same name ends it. */
  basis: string;
  createdAt: number;
  expiresAt: number;
}

/** Kept in files, so that they outlast a restart. */
export class Sessions {
  private readonly entries: Entries<Session>;

  constructor(dataDir: string) {
    this.entries = new Entries(dataDir, "session");
  }

  find(visitor: Visitor): Session | null {
    for (const id of idsOf(visitor)) {
      const session = this.entries.get(digest(id));
      if (session) return session;
    }
    return null;
  }

  /** Ends the visitor's session, opens `next` if there is one, and gives the cookie for that. */
  replace(visitor: Visitor, next: Session | null, secure: boolean): string {
    const ids = idsOf(visitor).filter((id) => !this.entries.remove(digest(id)));
    if (next) {
      this.makeRoomFor(next);
      ids.unshift(newSecret());
      this.entries.add(digest(ids[0]!), next);
    }
    const value = ids.slice(0, IDS_PER_COOKIE).join(".");
    const maxAge = value ? COOKIE_SECONDS : 0;
    return `${COOKIE}=${value}; Path=/; Max-Age=${maxAge}; HttpOnly; SameSite=Strict${secure ? "; Secure" : ""}`;
  }

  private makeRoomFor({ via, name }: Session): void {
    const own: { key: string; createdAt: number }[] = [];
    for (const key of this.entries.keys()) {
      const session = this.entries.get(key);
      if (!session) continue;
      if (session.expiresAt <= Date.now()) this.entries.remove(key);
      else if (session.via === via && session.name === name) own.push({ key, createdAt: session.createdAt });
    }
    own.sort((a, b) => b.createdAt - a.createdAt);
    for (const { key } of own.slice(SESSIONS_PER_USER - 1)) this.entries.remove(key);
  }
}

function idsOf(visitor: Visitor): string[] {
  return IN_COOKIES.exec(header(visitor, "cookie") ?? "")?.[1]?.split(".", IDS_PER_COOKIE) ?? [];
}
