/** A repository's address, and a token for it that is never written into a URL, an argument or a config file. */
export interface GitRemote {
  url: string;
  token: string;
}

/** Where a run's work belongs. */
export interface GitPlace {
  /** The branch that the work goes to. */
  branch: string;
  /** Where a new branch starts, and what a pull request is opened against. `null`: the default branch. */
  base: string | null;
  /** For a pull-request item: the commit that was approved. A fork's branch cannot be pushed to. */
  pullRequest: { number: number; headSha: string; isFork: boolean } | null;
}

export interface CheckoutRequest extends GitPlace {
  runId: string;
  path: string;
  remote: GitRemote;
  /** The run continues an earlier one, so a whole checkout that is still at `path` stays as it is, unsaved work too. */
  continues: boolean;
  /** Put the base branch's agent settings (`.claude/`, `.mcp.json` and the like) in place of the pull request's. */
  baseAgentSettings: boolean;
  author: { name: string; email: string };
}

export interface Checkout extends GitPlace {
  /** Resolved, where the request had `null`. */
  base: string;
  /** The commit that the work starts from. */
  startSha: string;
  /** Whatever else the adapter needs to deliver it. Plain JSON. */
  native: Record<string, unknown>;
}

export interface DeliveryRequest {
  runId: string;
  path: string;
  remote: GitRemote;
  checkout: Checkout;
  /** For the commit of what is left uncommitted. */
  message: string;
  author: { name: string; email: string };
}

export interface Delivered {
  headSha: string;
  /** The branch has commits that its base lacks. If not, nothing was pushed. */
  differsFromBase: boolean;
  /** This run added commits to it. */
  addedCommits: boolean;
}

/** Git work on the daemon's side. Each method is safe to repeat, and a failure of the first two is a `SourceError`. */
export interface Checkouts {
  /** What another run left at `path` is moved to `asidePath(path, itsRunId)` if it holds work, and else deleted. */
  checkOut(request: CheckoutRequest, signal: AbortSignal): Promise<Checkout>;
  /** Commits what is left and pushes the branch, never by force. Nothing that the worker left behind is executed. */
  deliver(request: DeliveryRequest, signal: AbortSignal): Promise<Delivered>;
  /** For retention: the folders that hold what was moved away from `path`, as the run's work or to make room for it. */
  foldersSetAside(path: string, runId: string): string[];
  /** Deletes what a checkout into `path` that was cut off has left beside it. */
  dropUnfinished(path: string): Promise<void>;
  /** Deletes the copies of all other repositories, and what is known of workspaces that are gone. */
  dropUnused(urlsInUse: () => Promise<string[]>): Promise<void>;
  /** The files and variables with which `git` and `gh` in a job read the token in `$<variable>_FILE` at each use. */
  tokenHelpers(variable: string, remoteUrl: string): { files: Record<string, string>; env: Record<string, string> };
}

export function asidePath(path: string, runId: string): string {
  return `${path}.${runId}`;
}
