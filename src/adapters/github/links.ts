import { SourceError } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import type { ReadOptions } from "../../domain/ports/source.ts";
import { type Connection, graphqlNodes } from "./graphql.ts";
import type { Repository } from "./repository.ts";

const MAX_LINKS = 20;
const STATE_ORDER = ["OPEN", "MERGED", "CLOSED"];

const LINKS_QUERY = `query Links($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Issue {
      repository { id }
      linkedBranches(first: ${MAX_LINKS}) { pageInfo { hasNextPage } nodes { ref { name repository { id } } } }
      closedByPullRequestsReferences(first: ${MAX_LINKS}, includeClosedPrs: true) {
        pageInfo { hasNextPage }
        nodes { ...pull }
      }
    }
    ...pull
  }
}
fragment pull on PullRequest { number state headRefName isDraft isCrossRepository url repository { id } }`;

interface PullNode {
  number: number;
  state: string;
  headRefName: string;
  isDraft: boolean;
  isCrossRepository: boolean;
  url: string;
  repository: { id: string };
}

interface IssueNode {
  repository: { id: string };
  linkedBranches: Connection<{ ref: { name: string; repository: { id: string } } | null }>;
  closedByPullRequestsReferences: Connection<PullNode>;
}

/** The branches and pull requests in which an item is being worked on. */
export async function linkFields(repository: Repository, item: Item, options: ReadOptions): Promise<Item["fields"]> {
  const read = (items: Item[]) =>
    graphqlNodes<IssueNode | PullNode>(repository.reader(), LINKS_QUERY, items, options.fresh ? options : {});
  const node = await repository.memory.oncePerPage(item, "links", read, options.fresh);
  if (!("linkedBranches" in node)) {
    return workFields([], [], node.isCrossRepository ? null : node.headRefName, node.state === "OPEN" ? node : null);
  }

  const { linkedBranches, closedByPullRequestsReferences: closing } = node;
  if (linkedBranches.pageInfo.hasNextPage || closing.pageInfo.hasNextPage) {
    throw new SourceError("invalid", `It has more than ${MAX_LINKS} linked branches or pull requests.`);
  }
  const here = node.repository.id;
  const branches = linkedBranches.nodes.flatMap((link) => (link?.ref?.repository.id === here ? [link.ref.name] : []));
  const pulls = closing.nodes
    .flatMap((pull) => (pull?.repository.id === here ? [pull] : []))
    .sort((a, b) => STATE_ORDER.indexOf(a.state) - STATE_ORDER.indexOf(b.state) || a.number - b.number);
  const head = pulls.find((pull) => pull.state !== "CLOSED" && !pull.isCrossRepository)?.headRefName;
  return workFields(branches, pulls, branches[0] ?? head ?? null, pulls.find(({ state }) => state === "OPEN") ?? null);
}

function workFields(branches: string[], pulls: PullNode[], branch: string | null, open: PullNode | null) {
  return {
    linked_branches: branches,
    closing_prs: pulls.map(({ number, state, headRefName, isDraft, url }) => ({
      number,
      state: state.toLowerCase(),
      head_ref: headRefName,
      is_draft: isDraft,
      url,
    })),
    work_branch: branch,
    work_pr: open?.number ?? null,
    work_pr_url: open?.url ?? null,
  };
}
