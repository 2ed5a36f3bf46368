import { MINUTE } from "../../domain/duration.ts";
import type { ReadOptions } from "../../domain/ports/source.ts";
import type { Person } from "../../domain/trust.ts";
import { isFailure, orNull } from "./failures.ts";
import { sameName, segment } from "./names.ts";
import { objectReader } from "./readers.ts";
import { Recent } from "./recent.ts";
import type { Repository } from "./repository.ts";

/** Nothing announces that someone was given access. Losing it shows in the fresh read before a start. */
const RECHECK_OUTSIDERS_MS = 10 * MINUTE;

interface RawPermission {
  /** Folds maintain into write, and triage into read. */
  permission: string;
  role_name?: string;
  user?: { permissions?: { triage?: boolean } } | null;
}

export type PersonOf = ReturnType<typeof createStandings>;

/** Who is who in a repository. `author_association` is of no use here: it names a relation, not a right. */
export function createStandings(repository: Repository, identityIds: string[]) {
  const { clock, memory } = repository;
  const known = new Recent<{ standing: Person["standing"]; at: number }>(clock);
  const readRights = objectReader(repository, ({ permission, role_name, user }: RawPermission) => {
    if (permission === "admin" || permission === "write") return "write";
    return role_name === "triage" || user?.permissions?.triage ? "triage" : "outsider";
  });

  async function isOurs(login: string, isBot: boolean): Promise<boolean> {
    for (const client of identityIds.map(repository.clientOf)) {
      if (client.api.origin !== repository.reader().api.origin || isBot !== (client.app !== null)) continue;
      try {
        if (sameName(login, await client.login())) return true;
      } catch (error) {
        // An identity that cannot sign in has done nothing for us.
        if (!isFailure(error, "auth", "forbidden", "not_found")) throw error;
      }
    }
    return false;
  }

  async function readStanding(login: string, options: ReadOptions): Promise<Person["standing"]> {
    const isBot = login.endsWith("[bot]");
    if (await isOurs(login, isBot)) return "ours";
    // Anyone can make an App, and one that labels issues passes on nobody's approval.
    if (isBot) return "outsider";
    const path = `${repository.path}/collaborators/${segment(login)}/permission`;
    return (await orNull(readRights(path, options.fresh ? options : {}))) ?? "outsider";
  }

  /** `recheck`: what was read before the last listing will not do. */
  return async function personOf(login: string | null, options: ReadOptions, recheck: boolean): Promise<Person> {
    if (login === null) return { login, standing: "outsider" };
    const key = login.toLowerCase();
    const before = known.get(key);
    const mayHaveRisen = before?.standing === "outsider" || before?.standing === "triage";
    const isDue = options.fresh || recheck || (mayHaveRisen && clock.now() - before.at > RECHECK_OUTSIDERS_MS);
    if (before && !isDue) return { login, standing: before.standing };

    const read = async () => known.set(key, { standing: await readStanding(login, options), at: clock.now() });
    return { login, standing: (await memory.once(`@${key}`, "standing", read, options.fresh)).standing };
  };
}
