// A web page in the user's browser can reach loopback. These checks keep it from reading or steering the daemon.
import type { IncomingHttpHeaders } from "node:http";
import { parseHttpUrl } from "../../domain/api/address.ts";
import { Refusal } from "../../domain/errors.ts";

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];
const WRITE_METHODS = ["POST", "PATCH", "PUT", "DELETE"];

export function guard(method: string, headers: IncomingHttpHeaders, boundName: string, allowedHosts: string[]): void {
  const host = headers.host?.toLowerCase() ?? "";
  if (!isAllowedHost(host, boundName, allowedHosts)) {
    throw new Refusal("host_not_allowed", `Host "${host}" is not allowed. Add it to server.allowed_hosts.`);
  }
  if (headers.origin !== undefined && !isSameOrigin(headers.origin, host)) {
    throw new Refusal("origin_not_allowed", "Requests from another origin are not allowed.");
  }
  if (WRITE_METHODS.includes(method)) guardWrite(headers);
  if (method === "OPTIONS") throw new Refusal("method_not_allowed", "OPTIONS is not supported: there is no CORS.");
}

function guardWrite(headers: IncomingHttpHeaders): void {
  if (headers["x-adispatch-request"] !== "1") {
    throw new Refusal("csrf_header_missing", 'Send the header "X-Adispatch-Request: 1" with this request.');
  }
  if (headers["sec-fetch-site"] === "cross-site") {
    throw new Refusal("cross_site_request", "Requests from another site are not allowed.");
  }
  const hasBody = headers["transfer-encoding"] !== undefined || Number(headers["content-length"]) > 0;
  if (hasBody && !/^application\/json\s*(;|$)/i.test(headers["content-type"] ?? "")) {
    throw new Refusal("unsupported_media_type", 'Send the body with "Content-Type: application/json".');
  }
}

function isAllowedHost(host: string, boundName: string, allowedHosts: string[]): boolean {
  const [, name, port] = /^(\[[^\]]+\]|[^:]+)(?::(\d+))?$/.exec(host) ?? [];
  if (name === undefined) return false;
  if (LOOPBACK_NAMES.includes(name) || name === boundName) return true;
  const spellings = port === undefined ? [name, `${name}:80`, `${name}:443`] : [name, host];
  return allowedHosts.some((entry) => spellings.includes(entry.toLowerCase()));
}

function isSameOrigin(origin: string, host: string): boolean {
  const url = parseHttpUrl(origin);
  if (!url) return false;
  const defaultPort = url.protocol === "https:" ? 443 : 80;
  return host === url.host || host === `${url.host}:${defaultPort}`;
}
