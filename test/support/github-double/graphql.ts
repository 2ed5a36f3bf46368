// Runs queries against GitHub's published schema, so one that GitHub would refuse fails here too.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { canSee, demand, hasPermission } from "./accounts.ts";
import type { Board } from "./board.ts";
import { type Issue, type Repo, same } from "./model.ts";
import type { Answer, Call } from "./rest.ts";

const require = createRequire(import.meta.url);
const SCHEMA_FILE = new URL("../../../node_modules/@octokit/graphql-schema/schema.graphql", import.meta.url);
let schema;

export function answerGraphql(call: Call): Answer {
  // On first use, since most tests need no GraphQL and the schema is large.
  const { buildSchema, graphqlSync } = require("graphql");
  schema ??= buildSchema(readFileSync(SCHEMA_FILE, "utf8"), { assumeValid: true });
  const { query: source, variables: variableValues } = call.body;
  const { data, errors } = graphqlSync({ schema, source, variableValues, rootValue: rootOf(call) });
  const shown = errors?.map(({ message, path, originalError }) => ({ message, path, type: originalError?.type }));
  return { body: { data, errors: shown } };
}

const failure = (type: string, message: string) => Object.assign(new Error(message), { type });
const forbidden = () => failure("FORBIDDEN", "Resource not accessible by integration");

function connection<T>(rows: T[], { first, after }: { first: number; after?: string }) {
  if (!(first <= 100)) throw failure("EXCESSIVE_PAGINATION", "Ask for `first` 100 records at most.");
  const end = Number(after ?? 0) + first;
  return { nodes: rows.slice(end - first, end), pageInfo: { hasNextPage: rows.length > end, endCursor: String(end) } };
}

function actor(login: string) {
  return { __typename: login.endsWith("[bot]") ? "Bot" : "User", login: login.replace("[bot]", "") };
}

function fieldsOf(board: Board) {
  return Object.entries(board.fields).map(([name, kind]) => {
    const choices = (names: string[]) => names.map((text) => ({ id: `choice:${text}`, name: text, title: text }));
    const field = { id: `field:${name}`, name };
    if (typeof kind === "string") return { ...field, __typename: "ProjectV2Field", dataType: kind.toUpperCase() };
    if (Array.isArray(kind)) {
      return { ...field, __typename: "ProjectV2SingleSelectField", dataType: "SINGLE_SELECT", options: choices(kind) };
    }
    const configuration = { iterations: choices(kind.iterations), completedIterations: [] };
    return { ...field, __typename: "ProjectV2IterationField", dataType: "ITERATION", configuration };
  });
}

const VALUE_FORMS = {
  TEXT: { type: "Text", read: "text", write: "text" },
  NUMBER: { type: "Number", read: "number", write: "number" },
  DATE: { type: "Date", read: "date", write: "date" },
  SINGLE_SELECT: { type: "SingleSelect", read: "name", write: "singleSelectOptionId" },
  ITERATION: { type: "Iteration", read: "title", write: "iterationId" },
};

function rootOf({ github, token }: Call) {
  const repoNode = (repo: Repo) => ({ id: `R_${repo.id}` });
  const issueById = (id: string) =>
    github.repos.map((repo) => [...repo.issues.values()].find((i) => i.nodeId === id)).find(Boolean);
  const formOf = (board: Board, name: string) => VALUE_FORMS[fieldsOf(board).find((f) => f.name === name)?.dataType];

  function needs(repo: Repo, permission: string) {
    try {
      demand(token, repo, permission);
    } catch {
      throw forbidden();
    }
  }

  function boards(level: "read" | "write"): Board[] {
    if (!hasPermission(token, "organization_projects", level)) throw forbidden();
    return github.boards;
  }

  const cardNode = (board: Board, issue: Issue) => ({
    id: issue.nodeId,
    isArchived: board.cards.get(issue).archived,
    project: { id: board.id },
    fieldValueByName({ name }) {
      const [value, form] = [board.cards.get(issue).values.get(name), formOf(board, name)];
      return value === undefined || !form
        ? null
        : { __typename: `ProjectV2ItemField${form.type}Value`, [form.read]: value };
    },
  });

  function itemNode(issue: Issue) {
    const { pull, repo, bodyEdits } = issue;
    const versions = bodyEdits.length > 0 ? [{ by: issue.author, at: issue.createdAt }, ...bodyEdits] : [];
    return {
      __typename: pull ? "PullRequest" : "Issue",
      number: issue.number,
      title: issue.title,
      body: issue.body ?? "",
      url: issue.url,
      state: pull?.merged ? "MERGED" : issue.state.toUpperCase(),
      repository: repoNode(repo),
      headRefName: pull?.headRef,
      isDraft: pull?.draft,
      isCrossRepository: pull?.headRepo !== repo,
      lastEditedAt: bodyEdits.at(-1)?.at,
      editor: bodyEdits.length > 0 ? actor(bodyEdits.at(-1).by) : null,
      userContentEdits: (page) =>
        connection(versions.map(({ by, at }) => ({ editedAt: at, editor: actor(by) })).reverse(), page),
      linkedBranches(page) {
        needs(repo, "contents");
        const links = issue.linkedBranches.map((to) => ({ ref: { name: to.name, repository: repoNode(to.repo) } }));
        return connection(links, page);
      },
      closedByPullRequestsReferences({ includeClosedPrs, ...page }) {
        const all = github.repos.filter((other) => canSee(token, other)).flatMap((other) => [...other.issues.values()]);
        const closing = all.filter((other) => other.pull?.closes.includes(issue));
        return connection(
          closing.filter(({ state }) => includeClosedPrs || state === "open").map(itemNode),
          page as any,
        );
      },
      projectItems: (page) =>
        connection(
          boards("read").flatMap((board) => (board.cards.has(issue) ? [cardNode(board, issue)] : [])),
          page,
        ),
    };
  }

  function setValue({ projectId, itemId, fieldId, value }) {
    const board = boards("write").find(({ id }) => id === projectId);
    const name = fieldId.replace("field:", "");
    const given = value ? value[formOf(board, name).write] : null;
    if (given === undefined) throw failure("UNPROCESSABLE", `The value does not fit the field ${name}`);
    board.set(issueById(itemId), { [name]: typeof given === "string" ? given.replace(/^choice:/, "") : given });
    return {};
  }

  return {
    nodes({ ids }) {
      if (ids.length > 100) throw failure("ARGUMENT_LIMIT", "You may not provide more than 100 node ids.");
      return ids.map((id: string) => {
        const issue = issueById(id);
        const visible = issue && !issue.isGone && canSee(token, issue.repo);
        return visible ? itemNode(issue) : failure("NOT_FOUND", `Could not resolve to a node with the id '${id}'`);
      });
    },

    repository({ owner, name }) {
      const repo = github.repos.find(({ fullName }) => same(fullName, `${owner}/${name}`));
      if (!repo || !canSee(token, repo)) throw failure("NOT_FOUND", `Could not resolve to a Repository ${name}.`);
      return {
        defaultBranchRef: { name: repo.defaultBranch },
        refs({ refPrefix, orderBy, ...page }) {
          needs(repo, "contents");
          const all = refPrefix === "refs/tags/" ? repo.tags : repo.branches;
          const sorted = orderBy.field === "ALPHABETICAL" ? all.toSorted() : all;
          const names = orderBy.direction === "DESC" ? sorted.toReversed() : sorted;
          return connection(
            names.map((ref) => ({ name: ref })),
            page as any,
          );
        },
      };
    },

    repositoryOwner: ({ login }) => ({
      __typename: "Organization",
      projectV2({ number }) {
        const board = boards("read").find((other) => same(other.owner, login) && other.number === number);
        if (!board) throw failure("NOT_FOUND", `Could not resolve to a ProjectV2 with the number ${number}.`);
        return { id: board.id, fields: (page) => connection(fieldsOf(board), page) };
      },
    }),

    addProjectV2ItemById({ input }) {
      const [board, issue] = [boards("write").find(({ id }) => id === input.projectId), issueById(input.contentId)];
      board.set(issue);
      return { item: cardNode(board, issue) };
    },
    updateProjectV2ItemFieldValue: ({ input }) => setValue(input),
    clearProjectV2ItemFieldValue: ({ input }) => setValue(input),
  };
}
