import type { Activity, ReviewVerdict } from "../../domain/ports/forge.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import type { RawWriting } from "./authorship.ts";
import { listReader } from "./readers.ts";
import type { Repository } from "./repository.ts";

/** Drafts and dismissed reviews are not among them. */
const VERDICTS = new Map<string, ReviewVerdict>([
  ["COMMENTED", "comment"],
  ["APPROVED", "approve"],
  ["CHANGES_REQUESTED", "request_changes"],
]);

/** A comment or a review, before we know what its author's word counts for. */
export interface Said extends Pick<Activity, "id" | "kind" | "at" | "url" | "verdict"> {
  login: string | null;
  isBot: boolean;
  body: string;
  onLines: string[];
}

interface RawLineComment {
  pull_request_review_id: number | null;
  path: string;
  line?: number | null;
  original_line?: number | null;
  body: string;
}

export function conversationReader(repository: Repository) {
  const readComments = listReader(repository, (rows: (RawWriting & { created_at: string })[]) =>
    rows.map((row) => toSaid("comment", row, row.created_at)),
  );
  const readReviews = listReader(repository, (rows: (RawWriting & { state: string; submitted_at?: string })[]) =>
    rows.map((row) => ({ ...toSaid("review", row, row.submitted_at ?? ""), verdict: VERDICTS.get(row.state) })),
  );
  const readLineComments = listReader(repository, (rows: RawLineComment[]) =>
    rows.map(({ pull_request_review_id: review, path, line, original_line, body }) => ({
      reviewId: `review:${review}`,
      text: `${[path, line ?? original_line].filter(Boolean).join(":")}: ${body}`,
    })),
  );

  return {
    comments: (itemId: string, options?: CallOptions) =>
      readComments(`${repository.issuePath(itemId)}/comments`, options),

    async reviews(pullRequest: string, options?: CallOptions): Promise<Said[]> {
      const path = `${repository.path}/pulls/${pullRequest}`;
      const reviews = (await readReviews(`${path}/reviews`, options)).filter(({ verdict }) => verdict);
      // After the reviews, so that none of them is seen without its comments.
      const onLines = reviews.length > 0 ? await readLineComments(`${path}/comments`, options) : [];
      return reviews.map((review) => ({
        ...review,
        onLines: onLines.filter(({ reviewId }) => reviewId === review.id).map(({ text }) => text),
      }));
    },
  };
}

function toSaid(kind: "comment" | "review", { id, html_url: url, body, user }: RawWriting, at: string): Said {
  const author = { login: user?.login ?? null, isBot: user?.type === "Bot" };
  return { id: `${kind}:${id}`, kind, at: Date.parse(at), url, body: body ?? "", onLines: [], ...author };
}
