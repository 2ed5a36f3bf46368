import type { Dispatcher } from "undici";

let dispatcher: Promise<Dispatcher> | undefined;

/** The pool for all outgoing HTTP; it honours the proxy variables. Loaded on first use, since many set-ups need none. */
export function httpClient(): Promise<Dispatcher> {
  // In the bundle, a CommonJS library that is loaded on demand has only its default export.
  dispatcher ??= import("undici").then(({ default: undici }) => new undici.EnvHttpProxyAgent());
  return dispatcher;
}
