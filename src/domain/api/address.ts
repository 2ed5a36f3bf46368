/** A host as it is written in a URL: lower case, and an IPv6 address in brackets. */
export function hostInUrl(host: string): string {
  return (host.includes(":") && !host.startsWith("[") ? `[${host}]` : host).toLowerCase();
}
