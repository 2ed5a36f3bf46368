import { type RawIssue, repositoryOf } from "./issue.ts";

/** What a webhook delivery puts in doubt. Its content is never believed: whatever it names is read again. */
export type Cue =
  | { about: "item"; repository: string; number: number; mattersToDependents: boolean }
  | { about: "commit"; repository: string; sha: string; pullRequests: string[] }
  | { about: "repository"; repository: string }
  | { about: "board" }
  | { about: "installation" };

type IssueRef = Pick<RawIssue, "number" | "repository_url">;

interface Check {
  head_sha: string;
  /** Empty for a fork's pull request. */
  pull_requests?: { number: number }[];
}

export interface Delivery {
  action?: string;
  repository?: { full_name?: string };
  issue?: { number: number };
  pull_request?: { number: number };
  blocked_issue?: IssueRef;
  blocking_issue?: IssueRef;
  check_suite?: Check;
  check_run?: Check;
  sha?: string;
}

const FREES_OR_BLOCKS = new Set(["closed", "reopened", "deleted", "transferred"]);

export function cuesOf(event: string, delivery: Delivery): Cue[] {
  if (event === "installation" || event === "installation_repositories") return [{ about: "installation" }];
  if (event === "projects_v2_item") return [{ about: "board" }];
  if (event === "issue_dependencies") {
    return [delivery.blocked_issue, delivery.blocking_issue].flatMap((issue): Cue[] =>
      issue
        ? [{ about: "item", repository: repositoryOf(issue), number: issue.number, mattersToDependents: false }]
        : [],
    );
  }

  const repository = delivery.repository?.full_name;
  if (typeof repository !== "string") return [];
  // A label that is renamed or deleted changes every item that has it, with no event for any of them.
  if (event === "label") return delivery.action === "created" ? [] : [{ about: "repository", repository }];

  const check = delivery.check_run ?? delivery.check_suite;
  const pullRequests = (check?.pull_requests ?? [])
    .map(({ number }) => number)
    .filter(Number.isSafeInteger)
    .map(String);
  const sha = check?.head_sha ?? (event === "status" ? delivery.sha : undefined);
  if (sha !== undefined) return [{ about: "commit", repository, sha, pullRequests }];

  const number = (delivery.issue ?? delivery.pull_request)?.number;
  if (number === undefined || !Number.isSafeInteger(number)) return [];
  const mattersToDependents = event === "issues" && FREES_OR_BLOCKS.has(delivery.action ?? "");
  return [{ about: "item", repository, number, mattersToDependents }];
}
