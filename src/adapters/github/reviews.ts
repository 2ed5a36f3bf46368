import { endsWithMarker, hasMarker, markedComment } from "../../domain/comment.ts";
import type { Forge, ReviewVerdict } from "../../domain/ports/forge.ts";
import { findOwn, MAX_BODY_LENGTH, type RawWriting, readAfresh, toPosted } from "./authorship.ts";
import { isFailure } from "./failures.ts";
import type { Repository } from "./repository.ts";

const HEADINGS = { approve: "**Approved.**", request_changes: "**Changes requested.**" };
const verdictMarker = (verdict: ReviewVerdict) => `<!-- adispatchd-verdict:${verdict} -->`;

/** The verdict of a review of ours that had to be posted as a comment. */
export function markedVerdict(body: string): ReviewVerdict | undefined {
  return (["approve", "request_changes"] as const).find((verdict) => hasMarker(body, verdictMarker(verdict)));
}

export function createReviews(repository: Repository): Pick<Forge, "postReview" | "findReview"> {
  const pathOf = (pullRequest: number) => `${repository.path}/pulls/${pullRequest}/reviews`;
  return {
    async postReview(pullRequest, { verdict, text, headSha }, marker, { identity, signal }) {
      async function send(event: ReviewVerdict, said: string, ending: string) {
        const body = {
          event: event.toUpperCase(),
          body: markedComment(said, ending, MAX_BODY_LENGTH),
          ...(headSha !== null && { commit_id: headSha }),
        };
        const request = { method: "POST", path: pathOf(pullRequest), body, once: true, signal } as const;
        return toPosted((await repository.clientOf(identity).request(request)).body as RawWriting);
      }
      try {
        return await send(verdict, text, marker);
      } catch (error) {
        const isOwnPull = isFailure(error, "invalid") && /your own pull request/i.test(error.message);
        if (!isOwnPull || verdict === "comment") throw error;
        return send("comment", `${HEADINGS[verdict]}\n\n${text}`, `${verdictMarker(verdict)}\n${marker}`);
      }
    },

    async findReview(pullRequest, marker, { identity, signal }) {
      const client = repository.clientOf(identity);
      const reviews = await readAfresh(repository, client, pathOf(pullRequest), signal);
      const found = await findOwn(client, reviews, (body) => endsWithMarker(body, marker));
      return found && toPosted(found);
    },
  };
}
