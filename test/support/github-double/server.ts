// From an HTTP request to its answer: faults, authentication, API version, quota and ETag, around the routes.
import { createHash } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { type Quota, Refused } from "./accounts.ts";
import { answerGit, GIT_PATH } from "./git.ts";
import { answerGraphql } from "./graphql.ts";
import type { GithubDouble } from "./index.ts";
import { type Answer, findRoute } from "./rest.ts";

export interface LoggedRequest {
  at: number;
  method: string;
  /** Below the API's address and without the query, with the repository by name. */
  path: string;
  query: Record<string, string>;
  /** As in the OpenAPI description, such as `GET /repos/{owner}/{repo}/issues`. */
  route: string | null;
  headers: IncomingHttpHeaders;
  body: any;
  /** The login behind the token or JWT. */
  by: string | null;
  /** `null` while there is no reply, and for good if the connection was cut. */
  status: number | null;
  reply: unknown;
  /** Whether it cost primary quota. */
  counted: boolean;
}

/** A pattern is tried on `METHOD /path`, and a string is a part of that. */
export type Match = string | RegExp | ((request: LoggedRequest) => boolean);

export interface Fault {
  match: Match;
  times: number;
  /** The request is carried out before the fault strikes. */
  afterEffect?: boolean;
  /** Without `answer` or `until`, the connection is cut. */
  answer?: Answer;
  until?: () => Promise<void>;
}

export function matches(match: Match, request: LoggedRequest): boolean {
  const line = `${request.method} ${request.path}`;
  if (typeof match === "function") return match(request);
  return typeof match === "string" ? line.includes(match) : match.test(line);
}

export async function handle(github: GithubDouble, incoming: IncomingMessage, outgoing: ServerResponse) {
  const url = new URL(incoming.url, github.url);
  const received = await buffer(incoming);
  const isGit = GIT_PATH.test(url.pathname) && !url.pathname.includes("/repos/");
  const path = isGit ? url.pathname : pathOf(github, incoming.url.split("?")[0]);
  const request: LoggedRequest = {
    at: github.now(),
    method: incoming.method,
    path,
    query: Object.fromEntries(url.searchParams),
    route: path === "/graphql" ? "POST /graphql" : (findRoute(incoming.method, path)?.name ?? null),
    headers: incoming.headers,
    body: isGit || received.length === 0 ? undefined : JSON.parse(received.toString()),
    by: null,
    status: null,
    reply: undefined,
    counted: false,
  };
  github.requests.push(request);

  const fault = github.faults.find(({ match, times }) => times > 0 && matches(match, request));
  if (fault) fault.times--;
  const carryOut = () => (isGit ? answerGit(github, request, url, received) : answerTo(github, request, url));
  let answer = !fault || fault.afterEffect ? carryOut() : null;
  if (fault?.until) {
    await fault.until();
    answer ??= carryOut();
  } else if (fault) {
    if (!fault.answer) return void incoming.socket.destroy();
    answer = fault.answer;
  }

  request.status = answer.status ?? 200;
  if (github.keepReplies) request.reply = answer.body;
  const date = new Date(github.now()).toUTCString();
  outgoing.writeHead(request.status, { date, "content-type": "application/json; charset=utf-8", ...answer.headers });
  outgoing.end(
    typeof answer.body === "string" || Buffer.isBuffer(answer.body) ? answer.body : JSON.stringify(answer.body),
  );
}

function pathOf(github: GithubDouble, requested: string): string {
  const { basePath } = github;
  if (requested === `${basePath.replace(/\/v3$/, "")}/graphql`) return "/graphql";
  if (!requested.startsWith(basePath) || requested.endsWith("/v3/graphql")) return `/outside${requested}`;
  const nameOf = (id: string) => github.repos.find((repo) => repo.id === Number(id))?.fullName;
  return requested.slice(basePath.length).replace(/^\/repositories\/(\d+)/, (_, id) => `/repos/${nameOf(id)}`);
}

function answerTo(github: GithubDouble, request: LoggedRequest, url: URL): Answer {
  const { headers, path, body } = request;
  const bearer = headers.authorization?.replace(/^(bearer|token) /i, "") ?? "";
  const route = path === "/graphql" ? { params: {}, answer: answerGraphql } : findRoute(request.method, path);
  const call = { github, url, params: route?.params, body, app: null, token: null };

  return refusalsAsAnswers(() => {
    if (!headers["user-agent"]) throw new Refused(403, "Please make sure your request has a User-Agent header");
    const version = headers["x-github-api-version"] as string | undefined;
    if (version && !github.apiVersions.includes(version)) {
      throw new Refused(400, `The version you specified in the "X-GitHub-API-Version" header is not supported.`);
    }
    if (!route) throw new Refused(404, "Not Found");
    if (/^\/app\b/.test(path)) {
      const app = github.accounts.byJwt(bearer);
      request.by = app.login;
      return route.answer({ ...call, app });
    }

    const token = github.accounts.byToken(bearer);
    request.by = token.login;
    const resource = path === "/graphql" ? "graphql" : "core";
    const quota = token.quotas[resource];
    if (github.now() >= quota.resetAt) {
      if (quota.resetAt > 0) quota.used = 0;
      quota.resetAt = Math.ceil(github.now() / 1000) * 1000 + 3_600_000;
    }
    if (quota.used >= quota.limit) {
      const message = "API rate limit exceeded";
      if (resource === "core") throw new Refused(403, message, gauge(quota, resource));
      return { body: { errors: [{ type: "RATE_LIMITED", message }] }, headers: gauge(quota, resource) };
    }

    let answer = refusalsAsAnswers(() => route.answer({ ...call, token }));
    if (request.method === "GET" && answer.status === undefined) {
      // It covers the body and the token, but not the `Link` header.
      const etag = `W/"${createHash("sha1").update(bearer).update(JSON.stringify(answer.body)).digest("hex")}"`;
      const unchanged = headers["if-none-match"] === etag;
      answer = unchanged ? { status: 304, headers: { etag } } : { ...answer, headers: { ...answer.headers, etag } };
    }
    request.counted = answer.status !== 304;
    quota.used += Number(request.counted);
    quota.spent += Number(request.counted);
    return { ...answer, headers: { ...answer.headers, ...gauge(quota, resource) } };
  });
}

function refusalsAsAnswers(answer: () => Answer): Answer {
  try {
    return answer();
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const body = { message: error.message, documentation_url: "https://docs.github.com/rest" };
    return { status: error.status, body, headers: error.headers };
  }
}

function gauge({ limit, used, resetAt }: Quota, resource: string) {
  return {
    "x-ratelimit-limit": String(limit),
    "x-ratelimit-used": String(used),
    "x-ratelimit-remaining": String(Math.max(limit - used, 0)),
    "x-ratelimit-reset": String(Math.ceil(resetAt / 1000)),
    "x-ratelimit-resource": resource,
  };
}
