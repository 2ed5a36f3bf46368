import { SourceError, type SourceErrorKind } from "../../domain/errors.ts";
import type { Item } from "../../domain/item.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import type { Client } from "./client.ts";
import { nativeOf } from "./issue.ts";
import { callOptions } from "./readers.ts";

interface RawError {
  type?: string;
  message: string;
  path?: (string | number)[];
}

export interface Connection<T> {
  nodes: (T | null)[];
  pageInfo: { hasNextPage: boolean };
}

const KINDS = new Map<string | undefined, SourceErrorKind>([
  ["NOT_FOUND", "not_found"],
  ["FORBIDDEN", "forbidden"],
  ["INSUFFICIENT_SCOPES", "forbidden"],
  ["INTERNAL", "outage"],
  ["SERVICE_UNAVAILABLE", "outage"],
]);

/** Any error fails the whole call. Our mutations are all safe to repeat. */
export async function graphql<T>(client: Client, query: string, variables: object, options?: CallOptions): Promise<T> {
  const { data, errors } = await post<T>(client, query, variables, options);
  if (errors[0] || !data) throw failureOf(errors[0], client);
  return data;
}

/** For a query of `nodes(ids: $ids)`: an error fails only the item that it is about. */
export async function graphqlNodes<T>(
  client: Client,
  query: string,
  items: Item[],
  options?: CallOptions,
): Promise<(T | SourceError)[]> {
  const ids = items.map((item) => nativeOf(item).nodeId);
  const { data, errors } = await post<{ nodes: (T | null)[] }>(client, query, { ids }, options);
  return items.map((_, index) => {
    const error = errors.find(({ path }) => typeof path?.[1] !== "number" || path[1] === index);
    const node = data?.nodes[index];
    return error || !node ? failureOf(error, client) : node;
  });
}

async function post<T>(client: Client, query: string, variables: object, options?: CallOptions) {
  const writes = query.trimStart().startsWith("mutation");
  const body = { query, variables };
  const reply = await client.request({ ...callOptions(options), method: "POST", path: "/graphql", body, writes });
  const { data, errors = [] } = (reply.body ?? {}) as { data?: T | null; errors?: RawError[] };
  return { data, errors };
}

function failureOf(error: RawError | undefined, client: Client): SourceError {
  const said = error?.message ?? "no data";
  const kind = KINDS.get(error?.type) ?? (said.startsWith("Something went wrong") ? "outage" : "invalid");
  const message = `GitHub's GraphQL API answered "${said}" to identity "${client.identity.id}".`;
  return new SourceError(kind, message, { status: 200 });
}
