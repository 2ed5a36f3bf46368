import { SourceError } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import type { Edit, Labeling } from "../../domain/trust.ts";
import type { ReadEvents } from "./events.ts";
import { isPassing } from "./failures.ts";
import { type Connection, graphqlNodes } from "./graphql.ts";
import { repositoryPath } from "./names.ts";
import type { Pull } from "./pull-requests.ts";
import { objectReader, PAGE_SIZE } from "./readers.ts";
import type { Repository } from "./repository.ts";

const EDITS_QUERY = `query Edits($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Issue { title }
    ... on PullRequest { title }
    ... on Comment {
      body lastEditedAt editor { __typename login }
      userContentEdits(first: 100) { pageInfo { hasNextPage } nodes { editedAt editor { __typename login } } }
    }
  }
}`;

type Editor = { __typename: string; login: string } | null;

interface EditsNode {
  title: string;
  body: string;
  lastEditedAt: string | null;
  editor: Editor;
  userContentEdits: Connection<{ editedAt: string; editor: Editor }> | null;
}

interface RawPush {
  after: string;
  timestamp: string;
  actor: { login: string } | null;
}

/** With the time at which we first saw this head commit. */
type SeenPull = Pull & { headSeenAt: number };

/** As in `TrustFacts`, but with bare logins, since a person's standing can change while the history does not. */
export interface History {
  labelings: (Omit<Labeling, "by"> & { by: string | null })[];
  edits: (Omit<Edit, "by"> & { by: string | null })[];
}

/** Who labelled an item and who changed what it says, by GitHub's own clock. */
export function historyReader(repository: Repository, readEvents: ReadEvents) {
  const readPushes = objectReader(repository, (rows: RawPush[]) =>
    rows.map(({ after, timestamp, actor }) => ({ sha: after, at: Date.parse(timestamp), by: actor?.login ?? null })),
  );

  async function bodyEdits(item: Item, options: CallOptions): Promise<History["edits"]> {
    const [node] = await graphqlNodes<EditsNode>(repository.reader(), EDITS_QUERY, [item], options);
    if (node instanceof SourceError) throw node;
    const { title, body, lastEditedAt, editor, userContentEdits: all } = node!;
    if (title !== item.title || body !== item.fields.body) {
      throw new SourceError("invalid", "Its text changed while it was being checked.");
    }
    if (lastEditedAt === null) return [];
    // Once there is an edit, the first version is listed too. Edits past the first page may be anyone's.
    const listed = (all?.nodes ?? []).filter((edit) => edit !== null);
    const firstVersion = listed.findLastIndex(({ editedAt }) => editedAt === item.createdAt);
    if (firstVersion >= 0) listed.splice(firstVersion, 1);
    const last = { editedAt: lastEditedAt, editor: !all || all.pageInfo.hasNextPage ? null : editor };
    return [...listed, last].map((edit) => ({ what: "body", at: Date.parse(edit.editedAt), by: loginOf(edit.editor) }));
  }

  /** A commit's dates are whatever its author wrote, so the time of a push comes from the branch's activity. */
  async function headEdits(pull: SeenPull, options: CallOptions): Promise<History["edits"]> {
    // Without that record, as for a private fork, the head may have moved until the moment we first saw it.
    const unrecorded = [{ what: "head" as const, at: pull.headSeenAt - (pull.headSeenAt % 1000), by: null }];
    if (pull.headRepository === null) return unrecorded;
    try {
      const search = `ref=${encodeURIComponent(`refs/heads/${pull.headRef}`)}&per_page=${PAGE_SIZE}`;
      const pushes = await readPushes(`${repositoryPath(pull.headRepository)}/activity?${search}`, options);
      if (pushes[0]?.sha !== pull.headSha) return unrecorded;
      // The oldest push on a full page stands for all those before it.
      return pushes.map((push, index) => ({ what: "head", at: push.at, by: index < PAGE_SIZE - 1 ? push.by : null }));
    } catch (error) {
      if (isPassing(error)) throw error;
      return unrecorded;
    }
  }

  return async function readHistory(item: Item, pull: SeenPull | null, options: CallOptions): Promise<History> {
    const [events, body, head] = await Promise.all([
      readEvents(item.id, options),
      bodyEdits(item, options),
      pull ? headEdits(pull, options) : [],
    ]);
    const latest = new Map<string, History["labelings"][number]>();
    for (const { kind, label, at, by } of events) {
      if (label !== null && kind === "labeled") latest.set(label.toLowerCase(), { label, at, by });
      if (label !== null && kind === "unlabeled") latest.delete(label.toLowerCase());
    }
    const editsBy = (kind: string, what: Edit["what"]) =>
      events.filter((event) => event.kind === kind).map(({ at, by }) => ({ what, at, by }));
    // What was pushed while a pull request was closed becomes its head only when it is reopened.
    const reopenings = pull ? editsBy("reopened", "head") : [];
    return {
      labelings: [...latest.values()],
      edits: [...editsBy("renamed", "title"), ...body, ...head, ...reopenings],
    };
  };
}

/** GraphQL names an App without the suffix that sets it apart from a user of the same name. */
function loginOf(editor: Editor): string | null {
  return editor && (editor.__typename === "Bot" ? `${editor.login}[bot]` : editor.login);
}
