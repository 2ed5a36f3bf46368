import type { GithubSourceConfig } from "../../domain/config/types.ts";
import { type Item, itemKey } from "../../domain/item.ts";

/** What we read of GitHub's issue format, which pull requests have too. */
export interface RawIssue {
  node_id: string;
  number: number;
  title: string;
  body?: string | null;
  html_url: string;
  repository_url: string;
  state: string;
  state_reason?: string | null;
  user: { login: string } | null;
  labels: (string | { name: string })[];
  assignees?: { login: string }[] | null;
  milestone: { title: string } | null;
  type?: { name: string } | null;
  pull_request?: object | null;
  draft?: boolean;
  created_at: string;
  updated_at: string;
  issue_dependencies_summary?: { blocked_by?: number; total_blocked_by?: number } | null;
}

export type Native = {
  nodeId: string;
  /** Its repository as GitHub spells it, with its number. */
  address: string;
  /** GitHub's own count of blockers. It lags, but takes in those that we may not see. */
  summary: { total: number; open: number } | null;
};

export function toItem(raw: RawIssue, config: GithubSourceConfig): Item {
  const id = String(raw.number);
  const isPullRequest = Boolean(raw.pull_request);
  const { total_blocked_by: total, blocked_by: open = 0 } = raw.issue_dependencies_summary ?? {};
  const summary = typeof total === "number" ? { total, open } : null;
  return {
    sourceId: config.id,
    id,
    key: itemKey(config.id, id),
    type: isPullRequest ? "pull_request" : "issue",
    url: raw.html_url,
    title: raw.title,
    createdAt: raw.created_at,
    updatedAt: raw.updated_at,
    fields: {
      number: raw.number,
      title: raw.title,
      body: raw.body ?? "",
      url: raw.html_url,
      state: raw.state,
      state_reason: raw.state_reason ?? null,
      repository: `${config.owner}/${config.repository}`,
      author: raw.user?.login ?? null,
      labels: raw.labels.map((label) => (typeof label === "string" ? label : label.name)),
      assignees: (raw.assignees ?? []).map((user) => user.login),
      milestone: raw.milestone?.title ?? null,
      issue_type: raw.type?.name ?? null,
      is_pull_request: isPullRequest,
      is_draft: isPullRequest ? raw.draft === true : null,
      created_at: raw.created_at,
      updated_at: raw.updated_at,
    },
    native: { nodeId: raw.node_id, address: addressOf(raw), summary } satisfies Native,
  };
}

export function nativeOf(item: Item): Native {
  return item.native as Native;
}

/** `owner/name#7` in lower case: one spelling for an issue of any repository. */
export function address(repository: string, number: number | string): string {
  return `${repository.toLowerCase()}#${number}`;
}

export function addressOf(raw: Pick<RawIssue, "repository_url" | "number">): string {
  return address(repositoryOf(raw), raw.number);
}

export function repositoryOf(raw: Pick<RawIssue, "repository_url">): string {
  return raw.repository_url.split("/").slice(-2).join("/");
}
