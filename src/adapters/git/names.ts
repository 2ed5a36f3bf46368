import { createHash } from "node:crypto";
import { SourceError } from "../../domain/errors.ts";
import type { GitPlace } from "../../domain/ports/checkouts.ts";

/** The rules of git-check-ref-format, and what would pass for an option or for another ref. */
const FAULTS: [RegExp, string][] = [
  [/^$/, "is empty"],
  [/[\s\p{Cc}]/u, "has a space or a control character"],
  [/[~^:?*[\\]|\.\.|@\{/, "has one of ~ ^ : ? * [ \\ .. @{"],
  [/^[-/]|[/.]$|\/\//, "starts with - or /, ends with / or a dot, or has //"],
  [/(^|\/)\.|\.lock(\/|$)/, "has a part that starts with a dot or ends with .lock"],
  [/^(HEAD|@)$/, "is reserved by git"],
  [/^refs\//, "starts with refs/ (give the short name)"],
  [/^.{241}/, "is longer than 240 characters"],
];

export function checkPlace({ branch, base, pullRequest }: GitPlace): void {
  for (const [key, name] of Object.entries({ branch, ref: base })) {
    const fault = name === null ? undefined : FAULTS.find(([pattern]) => pattern.test(name))?.[1];
    if (fault) {
      const quoted = JSON.stringify(name!.slice(0, 300));
      throw new SourceError("invalid", `The name ${quoted} ${fault}. Change execute.checkout.${key}.`);
    }
  }
  if (pullRequest && !isCommitId(pullRequest.headSha)) {
    throw new SourceError("invalid", `The head of pull request #${pullRequest.number} is not a commit id.`);
  }
}

export const isCommitId = (text: string) => /^[0-9a-f]{40}$/.test(text);

/** A file name for any text. Its end is there for people, and the hash keeps names apart. */
export function fileNameFor(text: string): string {
  const hash = createHash("sha256").update(text).digest("hex").slice(0, 16);
  return `${text.slice(-60).replaceAll(/\W+/g, "-").replace(/^-/, "")}-${hash}`;
}
