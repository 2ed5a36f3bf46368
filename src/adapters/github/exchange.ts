import { addAbortListener } from "node:events";
import { messageOf, SourceError } from "../../domain/errors.ts";
import { httpClient } from "../shared/http-client.ts";
import { codeOf } from "../shared/local-files.ts";

const TIMEOUT_MS = 30_000;

export interface Api {
  origin: string;
  /** Empty on github.com, `/api/v3` on GitHub Enterprise Server. */
  basePath: string;
  version: string;
}

export interface Exchange {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  /** From the origin's root, with its query. */
  path: string;
  token: string;
  body?: unknown;
  etag?: string | undefined;
  /** Whether it changes something, so that a lost reply leaves its outcome unknown. */
  writes: boolean;
  signal?: AbortSignal | undefined;
}

export interface Reply {
  status: number;
  headers: Record<string, string | undefined>;
  /** `undefined` if there was no JSON. */
  body: unknown;
}

/** One request and its reply, whatever the status. Redirects are not followed: they lead to another repository. */
export async function exchange(api: Api, request: Exchange): Promise<Reply> {
  const dispatcher = await httpClient().catch(() => {
    // Not the error's own words, which may quote the proxy's password.
    throw new SourceError("outage", "HTTPS_PROXY or HTTP_PROXY is not a URL such as http://proxy.example:3128.");
  });
  const { method, path, signal } = request;
  const headers = {
    accept: "application/vnd.github+json",
    authorization: `Bearer ${request.token}`,
    "user-agent": "adispatchd",
    "x-github-api-version": api.version,
    ...(request.etag && { "if-none-match": request.etag }),
    ...(request.body !== undefined && { "content-type": "application/json" }),
  };
  const body = request.body === undefined ? null : JSON.stringify(request.body);

  // `dispatch` rather than `request`, since only it tells whether anything was put on a socket.
  let onSocket: { abort(reason: Error): void } | undefined;
  const calledOff = () => new Error("the request was called off");
  try {
    if (signal?.aborted) throw calledOff();
    const reply = Promise.withResolvers<Reply>();
    using _ =
      signal &&
      addAbortListener(signal, () => {
        onSocket?.abort(calledOff());
        reply.reject(calledOff());
      });
    const chunks: Buffer[] = [];
    let head: Omit<Reply, "body">;
    dispatcher.dispatch(
      { origin: api.origin, path, method, headers, body, headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS },
      {
        onRequestStart(controller) {
          if (signal?.aborted) controller.abort(calledOff());
          else onSocket = controller;
        },
        onResponseStart(_, status, received) {
          head = { status, headers: Object.fromEntries(Object.entries(received).map(([k, v]) => [k, String(v)])) };
        },
        onResponseData: (_, chunk) => void chunks.push(chunk),
        onResponseEnd: () => reply.resolve({ ...head, body: jsonOf(Buffer.concat(chunks).toString()) }),
        onResponseError: (_, error) => reply.reject(error),
      },
    );
    return await reply.promise;
  } catch (error) {
    // A refusal from each of a host's addresses comes as an error without a message.
    const cause = messageOf(error) || codeOf(error);
    throw new SourceError("outage", `No answer from ${api.origin} to ${nameOf(request)}: ${cause}.`, {
      outcomeUnknown: request.writes && onSocket !== undefined,
    });
  }
}

export function nameOf(request: Pick<Exchange, "method" | "path">): string {
  return `${request.method} ${request.path.split("?")[0]}`;
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
