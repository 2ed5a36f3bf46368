import type { Dispatcher } from "undici";

let dispatcher: Promise<Dispatcher> | undefined;

/** The pool for all outgoing HTTP; it honours the proxy variables. Loaded on first use, since many set-ups need none. */
export function httpClient(): Promise<Dispatcher> {
  dispatcher ??= import("./http-library.ts").then(({ EnvHttpProxyAgent }) => new EnvHttpProxyAgent());
  return dispatcher;
}
