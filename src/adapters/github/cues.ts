import { type RawIssue, repositoryOf } from "./issue.ts";

/** What a webhook delivery puts in doubt. Its content is never believed: whatever it names is read again. */
export type Cue =
  | { about: "item"; repository: string; number: number; mattersToDependents: boolean }
  | { about: "commit"; repository: string; sha: string }
  | { about: "repository"; repository: string }
  | { about: "board" }
  | { about: "installation" };

type IssueRef = Pick<RawIssue, "number" | "repository_url">;

export interface Delivery {
  action?: string;
  repository?: { full_name?: string };
  issue?: { number: number };
  pull_request?: { number: number };
  blocked_issue?: IssueRef;
  blocking_issue?: IssueRef;
  check_suite?: { head_sha: string };
  check_run?: { head_sha: string };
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

  const sha = (delivery.check_suite ?? delivery.check_run)?.head_sha ?? (event === "status" ? delivery.sha : undefined);
  if (sha !== undefined) return [{ about: "commit", repository, sha }];

  const number = (delivery.issue ?? delivery.pull_request)?.number;
  if (number === undefined || !Number.isSafeInteger(number)) return [];
  const mattersToDependents = event === "issues" && FREES_OR_BLOCKS.has(delivery.action ?? "");
  return [{ about: "item", repository, number, mattersToDependents }];
}
