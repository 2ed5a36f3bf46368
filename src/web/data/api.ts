import type { ErrorReply } from "../../domain/api/replies.ts";

export type * as Api from "../../domain/api/replies.ts";

export const API = "/api/v1";

export class ApiError extends Error {
  readonly code: string;
  readonly details: Record<string, unknown>;

  constructor(code: string, message: string, details: Record<string, unknown> = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

export async function request<Reply>(method: "GET" | "POST" | "PATCH", path: string, body?: object): Promise<Reply> {
  const writing = {
    headers: { "x-adispatch-request": "1", "content-type": "application/json" },
    body: JSON.stringify(body ?? {}),
  };
  let response: Response;
  let reply: unknown;
  try {
    response = await fetch(API + path, { method, ...(method !== "GET" && writing) });
    reply = await response.json();
  } catch {
    throw new ApiError("unreachable", "The daemon does not answer.");
  }
  if (response.ok) return reply as Reply;
  const { error } = reply as Partial<ErrorReply>;
  throw new ApiError(error?.code ?? "unknown", error?.message ?? `The reply was ${response.status}.`, error?.details);
}

/** A template tag that escapes each value as one part of a path. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export type QueryValues = Record<string, string | number | boolean | null | undefined>;

/** Empty values are left out. */
export function withQuery(base: string, values: QueryValues): string {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length === 0
    ? base
    : `${base}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}
