// GitHub's rules for new pull requests and reviews.
import { Refused } from "./accounts.ts";
import { type Issue, type Repo, same } from "./model.ts";

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" };
const invalid = (reason: string) => new Refused(422, `Validation Failed: ${reason}`);

export function demandFits({ title = "Title", body = "" }) {
  if ([...body].length > 65_536) throw invalid("Body is too long (maximum is 65536 characters)");
  if ([...title].length > 256 || title === "") throw invalid("title is missing or too long");
}

export function openPull(repo: Repo, { title, body, head, base, draft }, author: string): Issue {
  demandFits({ title, body });
  if (![head, base].every((branch) => repo.branches.includes(branch))) throw invalid("head or base is no branch");
  if (repo.git?.run(["rev-list", "-n1", `${base}..${head}`]) === "")
    throw invalid(`No commits between ${base} and ${head}`);
  const isSame = ({ pull, state }: Issue) =>
    state === "open" && pull?.headRepo === repo && pull.headRef === head && pull.baseRef === base;
  if ([...repo.issues.values()].some(isSame)) throw invalid(`A pull request already exists for ${repo.owner}:${head}.`);
  const closes = [...(body ?? "").matchAll(/\bcloses #(\d+)/gi)].flatMap(
    ([, number]) => repo.issues.get(+number) ?? [],
  );
  return repo.addPull({ title, body, author, draft, headRef: head, baseRef: base, closes });
}

export function submitReview(issue: Issue, { event, body, commit_id }, by: string) {
  demandFits({ body });
  if (event !== "COMMENT" && same(by, issue.author)) {
    throw invalid(`Can not ${event === "APPROVE" ? "approve" : "request changes on"} your own pull request`);
  }
  return Object.assign(issue.review(STATES[event] ?? "PENDING", body, by), commit_id && { sha: commit_id });
}
