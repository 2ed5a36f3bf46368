import type { Person } from "../trust.ts";
import type { GitRemote } from "./checkouts.ts";
import type { CallOptions, PostedComment, WriteOptions } from "./source.ts";

export interface PullRequestRef {
  number: number;
  url: string;
}

export interface PullRequestDraft {
  branch: string;
  base: string;
  title: string;
  /** The adapter cuts it to size, and then adds the line that closes `closes`. */
  body: string;
  /** An issue's id. */
  closes: string | null;
  /** An HTML comment that names the run. A pull request that was opened with it is `created`, also at a later try. */
  marker: string;
  draft: boolean;
  labels: string[];
}

export type ReviewVerdict = "comment" | "approve" | "request_changes";

/** Something that was said or that happened on an item or its pull request. */
export interface Activity {
  /** Unique among the item's activities, and the same at each read. A failing commit's is `check:<sha>`. */
  id: string;
  kind: "comment" | "review" | "check_failure";
  /** Epoch ms, by the source's clock. */
  at: number;
  /** `null` for a check. */
  by: (Person & { isBot: boolean }) | null;
  /** A review's includes its comments on lines; a check's is the name, link and output of each that failed. */
  text: string;
  url: string;
  verdict?: ReviewVerdict;
  /** The run whose hook wrote it, by the marker; only if its author is one of our identities. */
  runId?: string;
}

/** What a source has if its items belong to a git repository. Every failure is a `SourceError`. */
export interface Forge {
  /** With a token of the daemon's own that lasts for some minutes more. */
  remote(options: WriteOptions): Promise<GitRemote>;
  /** Where git finds the repository. Asks nothing. */
  remoteUrl(): string;
  /** Whom the identity's commits are credited to. */
  commitAuthor(options: WriteOptions): Promise<{ name: string; email: string }>;
  pullRequestHead(itemId: string, options?: CallOptions): Promise<{ branch: string; base: string; isFork: boolean }>;
  /** Opens the branch's one pull request, or updates it. Safe to repeat, also after a lost reply. */
  upsertPullRequest(draft: PullRequestDraft, options: WriteOptions): Promise<PullRequestRef & { created: boolean }>;
  /** Like `Source.postComment`. `headSha` is the commit that was looked at. */
  postReview(
    pullRequest: number,
    review: { verdict: ReviewVerdict; text: string; headSha: string | null },
    marker: string,
    options: WriteOptions,
  ): Promise<PostedComment>;
  findReview(pullRequest: number, marker: string, options: WriteOptions): Promise<PostedComment | null>;
  /**
   * The item's comments and, with `pullRequest` (which may be the item itself), that one's comments, reviews and the
   * failed checks of its head commit; oldest first, markers taken out. Only the `kinds` asked for are read, and
   * with nothing changed it spends no quota. `open` is false once the item or the pull request is closed or gone.
   */
  activity(
    itemId: string,
    query: { pullRequest: number | null; kinds: Activity["kind"][] },
    options?: CallOptions,
  ): Promise<{ open: boolean; entries: Activity[] }>;
}
