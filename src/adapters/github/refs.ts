import { SourceError } from "../../domain/errors.ts";
import type { Source } from "../../domain/ports/source.ts";
import { graphql } from "./graphql.ts";
import type { Repository } from "./repository.ts";

// REST promises no order for either, and has no dates for tags.
const REFS_QUERY = `query Refs($owner: String!, $name: String!, $prefix: String!, $order: RefOrder!, $after: String) {
  repository(owner: $owner, name: $name) {
    defaultBranchRef { name }
    refs(refPrefix: $prefix, orderBy: $order, first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { name }
    }
  }
}`;

const KINDS = {
  branches: { prefix: "refs/heads/", order: { field: "ALPHABETICAL", direction: "ASC" } },
  tags: { prefix: "refs/tags/", order: { field: "TAG_COMMIT_DATE", direction: "DESC" } },
};

interface RefsData {
  repository: {
    defaultBranchRef: { name: string } | null;
    refs: { pageInfo: { hasNextPage: boolean; endCursor: string | null }; nodes: { name: string }[] } | null;
  } | null;
}

export function refLister(repository: Repository): NonNullable<Source["listRefs"]> {
  const { owner, repository: name } = repository.config;
  return async (kind, limit, options) => {
    const names = new Set<string>();
    let after: string | null = null;
    do {
      const variables: object = { owner, name, ...KINDS[kind], after };
      const found = (await graphql<RefsData>(repository.reader(), REFS_QUERY, variables, options)).repository;
      if (!found?.refs) throw new SourceError("not_found", `Cannot see the ${kind} of ${repository.name}.`);
      if (kind === "branches" && found.defaultBranchRef) names.add(found.defaultBranchRef.name);
      for (const ref of found.refs.nodes) names.add(ref.name);
      after = found.refs.pageInfo.hasNextPage ? found.refs.pageInfo.endCursor : null;
    } while (after !== null && names.size < limit);
    return [...names].slice(0, limit);
  };
}
