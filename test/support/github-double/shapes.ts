import type { Issue, Repo } from "./model.ts";

export interface IssueSeed {
  title?: string;
  body?: string | null;
  /** Added by the author, as an issue template does. */
  labels?: string[];
  author?: string;
  assignees?: string[];
  milestone?: string;
  issueType?: string;
}

export interface PullSeed extends IssueSeed {
  draft?: boolean;
  headRef?: string;
  baseRef?: string;
  /** The repository that holds the head branch. */
  fork?: Repo;
  closes?: Issue[];
}

export interface Check {
  kind: "check" | "status";
  result: string;
  output: string | null;
  at: string;
}

export interface Review {
  id: number;
  by: string;
  at: string;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "PENDING" | "DISMISSED";
  body: string;
  sha: string;
  onLines: { id: number; path: string; line: number; body: string }[];
}
