import { Refusal } from "../../domain/errors.ts";
import type { Role } from "../../domain/roles.ts";
import { didYouMean } from "../../domain/suggest.ts";
import { Entries } from "./access-folder.ts";
import { digest, newSecret } from "./secrets.ts";

export const TOKEN_PREFIX = "adt_";
const NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/i;

export interface NamedToken {
  name: string;
  role: Role;
  createdAt: string;
  hash: string;
}

/** A token holds its own name, `adt_<name>_<secret>`, so checking one reads one file. */
export class NamedTokens {
  private readonly entries: Entries<NamedToken>;

  constructor(dataDir: string) {
    this.entries = new Entries(dataDir, "token");
  }

  create(name: string, role: Role): NamedToken & { token: string } {
    if (!NAME.test(name)) {
      const rule = 'up to 64 of A-Z, a-z, 0-9, ".", "_" and "-", starting with a letter or digit';
      throw new Refusal("usage", `A token's name must be ${rule}.`);
    }
    const token = `${TOKEN_PREFIX}${name}_${newSecret()}`;
    const entry = { name, role, createdAt: new Date().toISOString(), hash: digest(token) };
    if (this.entries.add(name.toLowerCase(), entry)) return { ...entry, token };
    throw new Refusal("exists", `There already is a token "${name}". Revoke it first, or choose another name.`);
  }

  list(): NamedToken[] {
    return this.entries
      .keys()
      .sort()
      .flatMap((key) => this.entries.get(key) ?? []);
  }

  revoke(name: string): void {
    if (NAME.test(name) && this.entries.remove(name.toLowerCase())) return;
    throw new Refusal("not_found", `There is no token "${name}".${didYouMean(name, this.entries.keys())}`);
  }

  named(name: string): NamedToken | null {
    return NAME.test(name) ? this.entries.get(name.toLowerCase()) : null;
  }

  check(token: string): NamedToken | null {
    const entry = this.named(token.slice(TOKEN_PREFIX.length, token.lastIndexOf("_")));
    return entry?.hash === digest(token) ? entry : null;
  }
}
