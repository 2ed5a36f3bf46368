import type { H3Event, HTTPResponse } from "h3";
import type * as Replies from "../../domain/api/replies.ts";
import type { RequestName, RequestOf } from "../../domain/api/requests.ts";
import { Refusal } from "../../domain/errors.ts";
import type { Access, Caller, Visitor } from "../../domain/ports/access.ts";
import type { Daemon } from "../../domain/ports/daemon.ts";
import type { History } from "../../domain/ports/history.ts";
import type { RunOutput } from "../../domain/ports/run-files.ts";
import type { Role } from "../../domain/roles.ts";
import type { EventStreams } from "./event-streams.ts";

export interface Services {
  access: Access;
  daemon: Daemon;
  history: History;
  runOutput: RunOutput;
  streams: EventStreams;
  version: string;
  address: { host: string; port: number };
}

/** The name of a reply schema, or the media type of a reply that is not JSON. */
type ReplyName =
  | keyof typeof Replies
  | "text/event-stream"
  | "application/octet-stream"
  | "application/json"
  | "text/plain";
type ReplyOf<Name> = Name extends keyof typeof Replies ? (typeof Replies)[Name]["infer"] : HTTPResponse;

type ParamsOf<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamsOf<Tail>
    : Rest
  : never;

export interface Input<Path = string, Query = unknown, Body = unknown> {
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
  event: H3Event;
  visitor: Visitor;
  caller: Caller;
}

interface Description<Path, Query, Body, Reply> {
  method: "GET" | "POST" | "PATCH";
  path: Path;
  /** The least role that may call it. */
  role: Role | "public";
  query?: Query;
  body?: Body;
  reply: Reply;
}

/** One row of a route table. */
export interface Route extends Description<string, RequestName, RequestName, ReplyName> {
  status?: number | ((reply: unknown) => number);
  handle(services: Services, input: Input): unknown;
}

/** Holds a handler to the schemas that its row names. */
export function route<
  Path extends string,
  Reply extends ReplyName,
  Query extends RequestName = "Nothing",
  Body extends RequestName = "Nothing",
>(
  row: Description<Path, Query, Body, Reply> & {
    status?: number | ((reply: ReplyOf<NoInfer<Reply>>) => number);
    handle(
      services: Services,
      input: Input<Path, RequestOf<Query>, RequestOf<Body>>,
    ): ReplyOf<NoInfer<Reply>> | Promise<ReplyOf<NoInfer<Reply>>>;
  },
): Route {
  return row as Route;
}

export function integerId(text: string, kind: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new Refusal("not_found", `There is no ${kind} "${text}": its id is a number.`);
  return Number(text);
}
