import type { Item } from "../../domain/item.ts";
import type { ReadOptions } from "../../domain/ports/source.ts";
import { nativeOf } from "./issue.ts";
import { segment } from "./names.ts";
import { listReader, objectReader } from "./readers.ts";
import { Recent } from "./recent.ts";
import type { Repository } from "./repository.ts";

const HARMLESS_CONCLUSIONS = new Set(["success", "neutral", "skipped"]);

interface RawPull {
  number: number;
  updated_at: string;
  head: { sha: string; ref: string; repo: { full_name: string } | null };
  base: { ref: string };
}

export type Pull = ReturnType<typeof toPull>;
export type PullRequests = ReturnType<typeof createPullRequests>;
type Verdict = "pending" | "success" | "failure";

export function createPullRequests(repository: Repository) {
  const { memory, path } = repository;
  const readPull = objectReader(repository, toPull);
  const readPulls = listReader(repository, (rows: RawPull[]) => rows.map(toPull));
  const readCheckRuns = listReader(repository, (page: { check_runs: { conclusion: string | null }[] }) =>
    page.check_runs.map(({ conclusion }): Verdict => {
      if (conclusion === null) return "pending";
      return HARMLESS_CONCLUSIONS.has(conclusion) ? "success" : "failure";
    }),
  );
  // GitHub says "pending" for a commit without statuses, which is every commit that has only check runs.
  const readStatus = objectReader(repository, ({ state, total_count }: { state: string; total_count: number }) =>
    total_count === 0 ? [] : [state === "pending" || state === "success" ? state : "failure"],
  );
  const lastRead = new Recent<Pull & { itemUpdatedAt: string | null }>(repository.clock);

  function openPulls(): Promise<Map<string, Pull>> {
    return memory.once(repository.name, "open pulls", async () => {
      const pulls = await readPulls(`${path}/pulls?state=open&sort=created&direction=asc`);
      return new Map(pulls.map((pull) => [pull.id, pull]));
    });
  }

  /** One list answers for all open pull requests, and the head of a closed one stands still. */
  async function withoutAsking(item: Item): Promise<Pull | undefined> {
    if (memory.hasChanged(nativeOf(item).address)) return undefined;
    const listed = item.fields.state === "open" ? (await openPulls()).get(item.id) : undefined;
    if (listed && listed.updatedAt >= (item.updatedAt ?? "")) return listed;
    const known = lastRead.get(item.id);
    return known?.itemUpdatedAt === item.updatedAt ? known : undefined;
  }

  function pullOf(item: Item, options: ReadOptions): Promise<Pull> {
    const read = async () => {
      const single = `${path}/pulls/${item.id}`;
      const pull = await (options.fresh
        ? readPull(single, options)
        : ((await withoutAsking(item)) ?? readPull(single)));
      return lastRead.set(item.id, { ...pull, itemUpdatedAt: item.updatedAt });
    };
    return memory.once(nativeOf(item).address, `pull at ${item.updatedAt}`, read, options.fresh);
  }

  async function verdictOn(sha: string, options: ReadOptions): Promise<Verdict> {
    const commit = `${path}/commits/${segment(sha)}`;
    const reads = [readCheckRuns(`${commit}/check-runs`, options), readStatus(`${commit}/status`, options)];
    const verdicts = (await Promise.all(reads)).flat();
    if (verdicts.includes("failure")) return "failure";
    // Right after a push there are no checks yet, and that must not pass for success.
    return verdicts.length === 0 || verdicts.includes("pending") ? "pending" : "success";
  }

  return {
    pullOf,
    readPull,

    async headFields(item: Item, options: ReadOptions): Promise<Item["fields"]> {
      const pull = item.type === "pull_request" ? await pullOf(item, options) : null;
      return { head_sha: pull?.headSha ?? null, base_ref: pull?.baseRef ?? null };
    },

    async checkFields(item: Item, options: ReadOptions): Promise<Item["fields"]> {
      if (item.type !== "pull_request") return { checks: null };
      const sha = (item.fields.head_sha as string | undefined) ?? (await pullOf(item, options)).headSha;
      const read = () => verdictOn(sha, options.fresh ? options : {});
      return { checks: await memory.once(sha, "checks", read, options.fresh) };
    },

    withHead: (sha: string): string[] =>
      lastRead.entries().flatMap(([itemId, pull]) => (pull.headSha === sha ? [itemId] : [])),
  };
}

function toPull({ number, updated_at, head, base }: RawPull) {
  return {
    id: String(number),
    updatedAt: updated_at,
    headSha: head.sha,
    headRef: head.ref,
    /** `null` once the fork is deleted. */
    headRepository: head.repo?.full_name ?? null,
    baseRef: base.ref,
  };
}
