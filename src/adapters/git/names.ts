import { hash } from "node:crypto";
import { SourceError } from "../../domain/errors.ts";
import type { GitPlace } from "../../domain/ports/checkouts.ts";
import { refNameFault } from "../../domain/ref-names.ts";

export function checkPlace({ branch, base, pullRequest }: GitPlace): void {
  for (const [key, name] of Object.entries({ branch, ref: base })) {
    const fault = name === null ? undefined : refNameFault(name);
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
  return `${text.slice(-60).replaceAll(/\W+/g, "-").replace(/^-/, "")}-${hash("sha256", text).slice(0, 16)}`;
}
