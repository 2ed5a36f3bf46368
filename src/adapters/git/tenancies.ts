import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Checkout } from "../../domain/ports/checkouts.ts";
import { makePrivateDir, namesIn, readIfPresent, removeFile, replaceFile, statOf } from "../shared/local-files.ts";
import { fileNameFor } from "./names.ts";

/** Which run's checkout is at a path. It is kept in the data directory, since a worker can rewrite its workspace. */
export interface Tenancy {
  path: string;
  runId: string;
  url: string;
  checkout: Checkout;
  /** The remote branch's tip that the workspace is known to have. */
  branchSha: string | null;
  /** The workspace's commit at its last delivery. */
  deliveredSha: string | null;
}

export type Tenancies = ReturnType<typeof createTenancies>;

export function createTenancies(dir: string) {
  const fileOf = (path: string) => join(dir, `${fileNameFor(path)}.json`);

  function read(file: string): Tenancy | null {
    try {
      return JSON.parse(readIfPresent(file) ?? "null") as Tenancy | null;
    } catch {
      // Cut off by a power failure. A folder without a tenancy is set aside, never used or deleted.
      return null;
    }
  }

  return {
    at: (path: string) => read(fileOf(path)),
    save(tenancy: Tenancy): void {
      makePrivateDir(dir);
      replaceFile(fileOf(tenancy.path), JSON.stringify(tenancy));
    },
    async dropVacated(): Promise<void> {
      for (const file of namesIn(dir).map((name) => join(dir, name))) {
        const tenancy = read(file);
        if (!tenancy || !statOf(tenancy.path)) removeFile(file);
        await nextTurn();
      }
    },
  };
}
