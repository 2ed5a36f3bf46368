import type { IncomingMessage } from "node:http";
import { cliTokenFor } from "../adapters/auth/cli-token.ts";
import type { ErrorReply } from "../domain/api/replies.ts";
import { messageOf, Refusal } from "../domain/errors.ts";
import { findDaemon } from "./address.ts";
import { commandLine, shortPath } from "./command-line.ts";
import type { Context } from "./context.ts";

/** A dry run or a view may wait this long on a slow source. */
const SILENCE_LIMIT_MS = 120_000;

type Query = Record<string, string | string[] | number | boolean | undefined>;

export class Unreachable extends Refusal {
  /** Nothing listens there, as opposed to a daemon that hangs or was cut off. */
  readonly refused: boolean;

  constructor(message: string, refused: boolean) {
    super("unreachable", message);
    this.refused = refused;
  }
}

/** Escapes each value as one path segment. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function connect(context: Context): Promise<Client> {
  return new Client(await findDaemon(context), context);
}

/** Calls the daemon's API. An error reply is thrown as a `Refusal`. */
export class Client {
  readonly url: string;
  private readonly context: Context;

  constructor(url: string, context: Context) {
    this.url = url;
    this.context = context;
  }

  get<Reply>(route: string, query: Query = {}, signal?: AbortSignal): Promise<Reply> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)]));
    return this.call("GET", given.length > 0 ? `${route}?${search}` : route, undefined, signal);
  }

  post<Reply>(route: string, body: object = {}): Promise<Reply> {
    return this.call("POST", route, JSON.stringify(body));
  }

  patch<Reply>(route: string, body: object): Promise<Reply> {
    return this.call("PATCH", route, JSON.stringify(body));
  }

  /** For a reply that is a file. */
  async *download(route: string): AsyncGenerator<Buffer> {
    const response = await this.accepted("GET", route);
    // From here on the reader sets the pace, and a pager may rest for hours.
    response.socket?.setTimeout(0);
    yield* this.chunksOf(response);
  }

  private async call<Reply>(method: string, route: string, body?: string, signal?: AbortSignal): Promise<Reply> {
    const response = await this.accepted(method, route, body, signal);
    const reply = await this.read(response);
    if (reply) return reply as Reply;
    throw this.stranger(response);
  }

  private async accepted(method: string, route: string, body?: string, signal?: AbortSignal): Promise<IncomingMessage> {
    const token = this.token();
    const response = await this.send(method, route, token, body, signal).catch((error) => {
      throw this.unreachable(error);
    });
    if (response.statusCode! < 300) return response;
    const { error } = ((await this.read(response)) ?? {}) as Partial<ErrorReply>;
    // A daemon that has just started has a new token.
    if (response.statusCode === 401 && token !== this.token()) return this.accepted(method, route, body, signal);
    if (error?.code === "authentication_required" && !token) throw new Refusal(error.code, this.tokenAdvice());
    if (error?.code) throw new Refusal(error.code, error.message, error.details);
    throw this.stranger(response);
  }

  private async read(response: IncomingMessage): Promise<object | null> {
    return parseObject(Buffer.concat(await Array.fromAsync(this.chunksOf(response))).toString());
  }

  private async *chunksOf(response: IncomingMessage): AsyncGenerator<Buffer> {
    try {
      yield* response;
    } catch (error) {
      throw this.unreachable(error as Error);
    }
  }

  private stranger({ statusCode }: IncomingMessage): Unreachable {
    return new Unreachable(`Something other than adispatchd answers at ${this.url} (HTTP ${statusCode}).`, false);
  }

  private token(): string | undefined {
    const given = (this.context.token ?? process.env.ADISPATCH_TOKEN)?.trim();
    if (!given) return cliTokenFor(this.context.dataDir, this.url);
    if (/^[!-~]+$/.test(given)) return given;
    throw new Refusal("usage", "The token in --token or $ADISPATCH_TOKEN has a space or another stray character.");
  }

  private tokenAdvice(): string {
    return (
      `The daemon at ${this.url} needs a login, and ${shortPath(this.context.dataDir)} has no token for that address. ` +
      "Give its directories with --config-dir or --data-dir and no --url, or a token with $ADISPATCH_TOKEN or --token."
    );
  }

  private send(method: string, route: string, token?: string, body?: string, signal?: AbortSignal) {
    // Importing node:http as a module would load Node's whole fetch stack with it.
    const { request } = process.getBuiltinModule(this.url.startsWith("https:") ? "node:https" : "node:http") as Http;
    const headers = {
      "x-adispatch-request": "1",
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
    };
    return new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method, headers, signal, agent: false, timeout: SILENCE_LIMIT_MS };
      const sending = request(`${this.url}/api/v1${route}`, options, resolve);
      sending.on("timeout", () => sending.destroy(new Error("it did not answer in 2 minutes")));
      sending.on("error", reject).end(body);
    });
  }

  private unreachable(error: NodeJS.ErrnoException): Unreachable {
    if (error.code !== "ECONNREFUSED") {
      return new Unreachable(`Cannot reach the daemon at ${this.url}: ${messageOf(error)}.`, false);
    }
    const hint = this.context.url ? "" : ` Start one with: ${commandLine(this.context, "start")}`;
    return new Unreachable(`No daemon is listening at ${this.url}.${hint}`, true);
  }
}

type Http = typeof import("node:http");

function parseObject(text: string): object | null {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}
