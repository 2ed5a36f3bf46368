import { MINUTE } from "../../domain/duration.ts";
import { messageOf, SourceError, type SourceErrorKind } from "../../domain/errors.ts";

/** Git failed for a reason that is not the remote's, such as a stale lock or a damaged file. */
export class LocalFailure extends SourceError {
  constructor(message: string) {
    super("invalid", message);
  }
}

/** The branch moved on between our look at it and our push. */
export class Overtaken extends SourceError {
  constructor(message: string) {
    super("outage", message);
  }
}

const TALKS_TO_REMOTE = new Set(["fetch", "ls-remote", "push"]);
const OVERTAKEN = /\((fetch first|non-fast-forward|failed to update ref|incorrect old value provided)\)|but expected/;
const MEANINGS: [RegExp, SourceErrorKind, advice?: string][] = [
  [/could not read Username|Authentication failed|(error:|HTTP) 401/, "auth", "The identity's token was refused."],
  [/(error:|HTTP) 403/, "forbidden", "The identity needs the Contents permission: read to check out, write to push."],
  [/(error:|HTTP) 429/, "rate_limited"],
  [/(error:|HTTP) 30\d/, "not_found", "The repository has a new name or owner."],
  [/repository .*not found|(error:|HTTP) 404/i, "not_found", "It does not exist, or the identity has no access to it."],
  [/not our ref|unadvertised object/, "not_found"],
  [/\[remote rejected\].*Internal Server Error/, "outage"],
  [/\[remote rejected\]/, "forbidden"],
  [/(error:|HTTP) 413/, "invalid", "The push is too large."],
  [/No space left|bad object|corrupt/, "invalid"],
  [/unable to access|RPC failed|early EOF|hung up|unexpected disconnect|is this a git repo|expected flush/, "outage"],
];

export function failureOf(command: string, stderr: string, url: string): SourceError {
  const lines = stderr.split(/[\r\n]+/).map((line) => line.trim());
  const said = lines
    .filter((line) => line && !line.startsWith("hint:"))
    .join(" ")
    .slice(-1000);
  if (!TALKS_TO_REMOTE.has(command)) return new LocalFailure(`git ${command} failed: ${said}`);
  const message = `git ${command} failed for ${url}: ${said}`;
  if (command === "push" && OVERTAKEN.test(said)) return new Overtaken(message);
  const [, kind = "invalid", advice] = MEANINGS.find(([pattern]) => pattern.test(said)) ?? [];
  const explained = advice ? `${message} ${advice}` : message;
  if (kind === "invalid") return new LocalFailure(explained);
  return new SourceError(kind, explained, {
    outcomeUnknown: command === "push" && kind === "outage",
    ...(kind === "rate_limited" && { retryAfterMs: MINUTE }),
  });
}

export function undeliverable(workspace: string, problem: string): SourceError {
  return new SourceError("invalid", `Nothing was pushed: ${problem}. The work is kept in ${workspace}.`);
}

export async function failingAsSource<T>(what: string, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw error instanceof SourceError ? error : new SourceError("invalid", `Could not ${what}: ${messageOf(error)}`);
  }
}
