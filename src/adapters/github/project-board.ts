import type { GithubSourceConfig } from "../../domain/config/types.ts";
import { SourceError } from "../../domain/errors.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import type { Client } from "./client.ts";
import { graphql } from "./graphql.ts";
import { sameName } from "./names.ts";

export type ProjectSettings = NonNullable<GithubSourceConfig["project"]>;

const BOARD_QUERY = `query Board($owner: String!, $number: Int!) {
  repositoryOwner(login: $owner) {
    ... on ProjectV2Owner {
      projectV2(number: $number) {
        id
        fields(first: 100) {
          nodes {
            ... on ProjectV2FieldCommon { id name dataType }
            ... on ProjectV2SingleSelectField { options { id name } }
            ... on ProjectV2IterationField {
              configuration { iterations { id name: title } completedIterations { id name: title } }
            }
          }
        }
      }
    }
  }
}`;

interface Choice {
  id: string;
  name: string;
}

interface BoardField extends Choice {
  dataType: string;
  options?: Choice[];
  configuration?: { iterations: Choice[]; completedIterations: Choice[] };
}

export interface Board {
  id: string;
  /** The board's field for a declared name, or why there is none. */
  fieldFor(name: string): BoardField | SourceError;
}

interface BoardData {
  repositoryOwner: { projectV2?: { id: string; fields: { nodes: (BoardField | null)[] } } | null } | null;
}

export async function readBoard(client: Client, settings: ProjectSettings, options?: CallOptions): Promise<Board> {
  const { owner, number } = settings;
  const title = `Project ${number} of ${owner}`;
  const board = (await graphql<BoardData>(client, BOARD_QUERY, { owner, number }, options)).repositoryOwner?.projectV2;
  if (!board) {
    const advice = "An App needs the organization's Projects permission; a user's board needs a github_token identity.";
    throw new SourceError("not_found", `${title} is not visible to identity "${client.identity.id}". ${advice}`);
  }
  return {
    id: board.id,
    fieldFor(name) {
      const field = board.fields.nodes.find((candidate) => candidate && sameName(candidate.name, name));
      if (!field) return new SourceError("invalid", `${title} has no field "${name}".`);
      const [actual, declared] = [field.dataType.toLowerCase(), settings.fields[name]];
      if (actual === declared) return field;
      return new SourceError("invalid", `${title}: "${name}" is of type ${actual}, but is declared as ${declared}.`);
    },
  };
}

/** GitHub's form of a value for this field, and the value as it will read back. */
export function inputFor(field: BoardField, value: string | number): { input: object; shown: string | number } {
  const { iterations = [], completedIterations = [] } = field.configuration ?? {};
  if (!field.options && !field.configuration) return { input: { [field.dataType.toLowerCase()]: value }, shown: value };

  const choices = field.options ?? [...iterations, ...completedIterations];
  const alike = choices.filter(({ name }) => sameName(name, String(value)));
  const choice = alike.find(({ name }) => name === value) ?? (alike.length === 1 ? alike[0] : undefined);
  if (!choice) {
    const known = choices.map(({ name }) => `"${name}"`).join(", ");
    throw new SourceError(
      "invalid",
      `The project field "${field.name}" has no value "${value}". Use one of: ${known}.`,
    );
  }
  return { input: { [field.options ? "singleSelectOptionId" : "iterationId"]: choice.id }, shown: choice.name };
}
