import { unescape } from "node:querystring";
import { parseHttpUrl } from "../../domain/api/address.ts";
import type { Channel } from "../../domain/config/types.ts";
import { HOUR } from "../../domain/duration.ts";
import type { Deliver, DeliveryResult } from "../../domain/ports/notifier.ts";
import { httpClient } from "../shared/http-client.ts";
import { FORMATS } from "./formats.ts";

const TIMEOUT_MS = 10_000;
const MAX_RETRY_AFTER_MS = HOUR;

type Environment = Record<string, string | undefined>;

/** A fault in the channel's settings. Its message names the variable, never the value. */
class BadSetting extends Error {}

export function createWebhookDelivery(env: Environment, timeoutMs = TIMEOUT_MS): Deliver {
  return async (channel, notification) => {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const url = urlOf(channel, env);
      const headers = headersOf(channel, url, env);
      const client = await httpClient();
      const reply = await client.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: "POST",
        headers,
        body: JSON.stringify(FORMATS[channel.format](notification)),
        signal,
      });
      // The status is the whole answer. The body could repeat a secret, or never end.
      reply.body.dump().catch(() => {});
      return resultOf(reply.statusCode, reply.headers["retry-after"]);
    } catch (error) {
      if (error instanceof BadSetting) return failure(error.message, false);
      if (signal.aborted) return failure(`The receiver did not answer within ${timeoutMs / 1000} s.`, true);
      // Only the code, because the messages of network errors name the host.
      const code = String((error as { code?: unknown }).code ?? "network error");
      if (code === "UND_ERR_INVALID_ARG" || code === "UND_ERR_NOT_SUPPORTED") {
        return failure("The request cannot be sent. Check the names in headers_env, and the proxy variables.", false);
      }
      return failure(`The receiver could not be reached (${code}).`, true);
    }
  };
}

function urlOf(channel: Channel, env: Environment): URL {
  const url = parseHttpUrl(channel.url ?? variable(env, channel.urlEnv ?? ""));
  if (url) return url;
  throw new BadSetting(
    `${channel.urlEnv ?? "The channel's url"} must hold a URL that starts with http:// or https://.`,
  );
}

function headersOf(channel: Channel, url: URL, env: Environment): Record<string, string> {
  const headers: Record<string, string> = { "content-type": "application/json", "user-agent": "adispatchd" };
  if (url.username || url.password) {
    headers.authorization = `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString("base64")}`;
  }
  for (const [header, name] of Object.entries(channel.headersEnv)) {
    const value = variable(env, name);
    if (/[^\t -~]/.test(value)) throw new BadSetting(`${name} must be one line of ASCII text to serve as ${header}.`);
    headers[header.toLowerCase()] = value;
  }
  return headers;
}

function variable(env: Environment, name: string): string {
  const value = Object.hasOwn(env, name) ? env[name]?.trim() : undefined;
  if (!value) throw new BadSetting(`The environment variable ${name} is not set. Set it and restart the daemon.`);
  return value;
}

function resultOf(status: number, retryAfter: string | string[] | undefined): DeliveryResult {
  if (status >= 200 && status < 300) return { delivered: true };
  if (status < 400) return failure(`The receiver redirects (HTTP ${status}). Give the channel the final URL.`, false);
  const retryable = status === 408 || status === 429 || status >= 500;
  const result = failure(`The receiver answered HTTP ${status}.`, retryable);
  const text = String(retryAfter);
  const waitMs = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return retryable && waitMs > 0 ? { ...result, retryAfterMs: Math.min(waitMs, MAX_RETRY_AFTER_MS) } : result;
}

function failure(error: string, retryable: boolean): DeliveryResult & { delivered: false } {
  return { delivered: false, error, retryable };
}
