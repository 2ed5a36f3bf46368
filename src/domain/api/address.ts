export function isLoopback(host: string): boolean {
  return /^(localhost|\[::1\]|127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3})$/.test(hostInUrl(host));
}

/** The name under which this machine reaches a listener on `host`. */
export function reachableName(host: string): string {
  const name = hostInUrl(host);
  return ["", "0.0.0.0", "[::]"].includes(name) ? "127.0.0.1" : name;
}

/** A host as it is written in a URL: lower case, and an IPv6 address in brackets. */
export function hostInUrl(host: string): string {
  return (host.includes(":") && !host.startsWith("[") ? `[${host}]` : host).toLowerCase();
}

/** `null` unless it is an http:// or https:// URL. */
export function parseHttpUrl(text: string): URL | null {
  return /^https?:\/\//i.test(text) ? URL.parse(text) : null;
}
