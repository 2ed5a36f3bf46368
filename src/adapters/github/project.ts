import type { ItemUpdate } from "../../domain/config/types.ts";
import { SourceError } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import type { ReadOptions, WriteOptions } from "../../domain/ports/source.ts";
import { type Connection, graphql, graphqlNodes } from "./graphql.ts";
import { nativeOf } from "./issue.ts";
import { type Board, inputFor, type ProjectSettings, readBoard } from "./project-board.ts";
import type { Repository } from "./repository.ts";

const MAX_BOARDS = 20;

// 20 boards of 50 fields for each of 100 items would cost 21 points; asking by name costs 1.
const cardsQuery = (fieldNames: string[]) => `query Cards($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Issue { projectItems(first: ${MAX_BOARDS}) { ...cards } }
    ... on PullRequest { projectItems(first: ${MAX_BOARDS}) { ...cards } }
  }
}
fragment cards on ProjectV2ItemConnection {
  pageInfo { hasNextPage }
  nodes {
    id isArchived project { id }
    ${fieldNames.map((name, i) => `f${i}: fieldValueByName(name: ${JSON.stringify(name)}) { ...value }`).join("\n")}
  }
}
fragment value on ProjectV2ItemFieldValue {
  ... on ProjectV2ItemFieldSingleSelectValue { name }
  ... on ProjectV2ItemFieldIterationValue { title }
  ... on ProjectV2ItemFieldTextValue { text }
  ... on ProjectV2ItemFieldNumberValue { number }
  ... on ProjectV2ItemFieldDateValue { date }
}`;

const ADD_CARD = `mutation AddCard($input: AddProjectV2ItemByIdInput!) {
  addProjectV2ItemById(input: $input) { item { id } }
}`;
const SET_VALUE = `mutation SetValue($input: UpdateProjectV2ItemFieldValueInput!) {
  updateProjectV2ItemFieldValue(input: $input) { clientMutationId }
}`;
const CLEAR_VALUE = `mutation ClearValue($input: ClearProjectV2ItemFieldValueInput!) {
  clearProjectV2ItemFieldValue(input: $input) { clientMutationId }
}`;

/** An item's place on a board. */
type Card = { id: string; isArchived: boolean; project: { id: string } } & {
  [alias: `f${number}`]: Record<string, string | number | null> | null;
};
type Cards = { projectItems: Connection<Card> };

export function createProject(repository: Repository, settings: ProjectSettings) {
  const names = Object.keys(settings.fields);

  function queryFor(board: Board): string {
    const spelledAsOnBoard = names.map((name) => {
      const field = board.fieldFor(name);
      return field instanceof SourceError ? name : field.name;
    });
    return cardsQuery(spelledAsOnBoard);
  }

  function valueOn(card: Card | null, name: string): string | number | null {
    return Object.values(card?.[`f${names.indexOf(name)}`] ?? {})[0] ?? null;
  }

  return {
    /** A field that the board lacks, or has with another type, is an error of its own. */
    async fieldsOf(item: Item, options: ReadOptions): Promise<Record<string, string | number | null | SourceError>> {
      const { memory } = repository;
      const client = repository.clientOf(settings.identity);
      const call = options.fresh ? options : {};
      const board = await memory.once(repository.name, "board", () => readBoard(client, settings, call), options.fresh);
      const read = (items: Item[]) => graphqlNodes<Cards>(client, queryFor(board), items, call);
      const card = cardOn(board, await memory.oncePerPage(item, "cards", read, options.fresh));
      return Object.fromEntries(
        names.map((name) => {
          const field = board.fieldFor(name);
          const value = card?.isArchived ? null : valueOn(card, name);
          return [`project.${name}`, field instanceof SourceError ? field : value];
        }),
      );
    },

    /** Gives the values that it had to change. */
    async write(item: Item, values: ItemUpdate["project"], options: WriteOptions): Promise<ItemUpdate["project"]> {
      const client = repository.clientOf(settings.identity ?? options.identity);
      const call = { signal: options.signal, urgent: true };
      const board = await readBoard(client, settings, call);
      // All are checked before the first is written.
      const wanted = Object.entries(values).map(([name, value]) => {
        const field = board.fieldFor(name);
        if (field instanceof SourceError) throw field;
        return { name, field, ...(value === null ? { input: null, shown: null } : inputFor(field, value)) };
      });
      const [cards] = await graphqlNodes<Cards>(client, queryFor(board), [item], call);
      if (cards instanceof SourceError) throw cards;
      const card = cardOn(board, cards!);

      const differing = wanted.filter(({ name, shown }) => valueOn(card, name) !== shown);
      let itemId = card?.id;
      for (const { field, input } of differing) {
        if (itemId === undefined) {
          const adding = { input: { projectId: board.id, contentId: nativeOf(item).nodeId } };
          const added = await graphql<{ addProjectV2ItemById: { item: Card } }>(client, ADD_CARD, adding, call);
          itemId = added.addProjectV2ItemById.item.id;
        }
        const target = { projectId: board.id, itemId, fieldId: field.id };
        if (input) await graphql(client, SET_VALUE, { input: { ...target, value: input } }, call);
        else await graphql(client, CLEAR_VALUE, { input: target }, call);
      }
      return Object.fromEntries(differing.map(({ name, shown }) => [name, shown]));
    },
  };
}

function cardOn(board: Board, { projectItems }: Cards): Card | null {
  const card = projectItems.nodes.find((candidate) => candidate?.project.id === board.id);
  if (card || !projectItems.pageInfo.hasNextPage) return card ?? null;
  throw new SourceError("invalid", `The item is on more than ${MAX_BOARDS} boards, and ours is not among the first.`);
}
