// These work on the data directory itself, so they need no daemon, and a running one sees their effect at once.
import { appendToAuditTrail } from "../../adapters/auth/audit-trail.ts";
import { NamedTokens } from "../../adapters/auth/named-tokens.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Role } from "../../domain/roles.ts";
import { commandLine } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { print, report, tell } from "../output.ts";
import { ownDataDirectory } from "../own-data-directory.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

export async function create(context: Context & { role: Role }, name: string): Exit {
  const { role, createdAt, token } = new NamedTokens(ownDataDirectory(context)).create(name, context.role);
  audit(context, "token create", { name, role });
  report(context, { name, role, createdAt, token }, () => {
    print(token);
    tell(`This is the token "${name}", with the role ${role}. Copy it now: only its hash is kept.`);
  });
}

export async function list(context: Context): Exit {
  const stored = new NamedTokens(ownDataDirectory(context)).list();
  const tokens = stored.map(({ name, role, createdAt }) => ({ name, role, createdAt }));
  report(context, { tokens }, () => {
    if (tokens.length === 0) return print(`No tokens. Make one with: ${commandLine(context, "token", "create", "ci")}`);
    printTable(
      ["name", "role", "created"],
      tokens.map(({ name, role, createdAt }) => [name, role, relativeTime(createdAt)]),
    );
  });
}

export async function revoke(context: Context, name: string): Exit {
  new NamedTokens(ownDataDirectory(context)).revoke(name);
  audit(context, "token revoke", { name });
  report(context, { name, revoked: true }, () => print(`Revoked the token "${name}".`));
}

function audit({ dataDir }: Context, action: string, input: Record<string, unknown>): void {
  const by = { user: "cli", role: "admin", via: "cli", address: null } as const;
  try {
    appendToAuditTrail(dataDir, { time: new Date().toISOString(), ...by, action, input, error: null });
  } catch (error) {
    tell(`warning: Could not add to the audit trail: ${messageOf(error)}`);
  }
}
