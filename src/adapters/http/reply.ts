import type { Readable } from "node:stream";
import { HTTPResponse, type H3Event, type HTTPError } from "h3";
import { messageOf, Refusal, SourceError } from "../../domain/errors.ts";
import type { Logger } from "../../domain/ports/logger.ts";

const CODES_BY_STATUS = {
  400: [
    "invalid_request",
    "invalid_json",
    "invalid_path",
    "invalid_parameters",
    "manual_item_required",
    "manual_item_not_supported",
    "manual_item_invalid_ref",
    "lifecycle_not_skippable",
  ],
  401: ["authentication_required", "invalid_credentials", "invalid_control_token", "control_token_not_local"],
  403: ["origin_not_allowed", "csrf_header_missing", "cross_site_request", "forbidden", "control_token_not_allowed"],
  404: ["not_found", "config_unknown_workflow", "manual_item_not_found", "view_not_found"],
  405: ["method_not_allowed"],
  413: ["payload_too_large"],
  415: ["unsupported_media_type"],
  421: ["host_not_allowed"],
  422: ["config_invalid"],
  429: ["too_many_attempts"],
  502: ["source_unavailable"],
  503: ["storage_unavailable", "run_controller_not_ready", "run_controller_not_accepting", "scheduler_not_accepting"],
};

/** Every other refusal, such as `lock_conflict` or `run_not_active`, is a conflict with the daemon's state. */
const CONFLICT = 409;

const STATUS_BY_CODE = new Map(
  Object.entries(CODES_BY_STATUS).flatMap(([status, codes]) => codes.map((code) => [code, Number(status)])),
);

export function jsonReply(status: number, body: unknown, headers?: Record<string, string>): HTTPResponse {
  return new HTTPResponse(JSON.stringify(body), {
    status,
    headers: { "content-type": "application/json; charset=utf-8", ...headers },
  });
}

export function streamReply(event: H3Event, body: Readable, headers: Record<string, string>): HTTPResponse {
  // h3 leaves the body out of a reply to HEAD without closing it.
  if (event.req.method === "HEAD") body.destroy();
  return new HTTPResponse(body as never, { headers });
}

/** An unexpected failure goes to the log only, since its message may hold anything. */
export function errorReply(error: HTTPError, request: string, logger: Logger): HTTPResponse {
  const refusal = refusalOf(error, request);
  if (refusal) {
    const { code, message, details } = refusal;
    const status = STATUS_BY_CODE.get(code) ?? CONFLICT;
    const headers = {
      ...(status === 401 && { "www-authenticate": "Bearer" }),
      ...(status === 429 && { "retry-after": String(details?.retryAfterSeconds) }),
    };
    return jsonReply(status, { error: { code, message, details } }, headers);
  }
  logger.error(`${request} failed: ${messageOf(error.cause)}`, { stack: error.stack });
  return jsonReply(500, {
    error: { code: "internal_error", message: "The request failed. The daemon's log says why." },
  });
}

function refusalOf({ cause, status, unhandled }: HTTPError, request: string): Refusal | null {
  if (cause instanceof Refusal) return cause;
  if (cause instanceof SourceError) return new Refusal("source_unavailable", cause.message);
  if (unhandled) return null;
  if (status === 404) return new Refusal("not_found", `There is no route ${request}.`);
  return status === 400 ? new Refusal("invalid_request", "The path has a malformed percent escape.") : null;
}
