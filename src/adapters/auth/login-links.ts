import { MINUTE } from "../../domain/duration.ts";
import { Entries } from "./access-folder.ts";
import { digest, newSecret } from "./secrets.ts";

export const LINK_MINUTES = 15;

const linksIn = (dataDir: string) => new Entries<{ expiresAt: number }>(dataDir, "link");

/** The code is in the fragment, which a browser sends to no server or proxy. */
export function createLoginLink(dataDir: string, baseUrl: string): { url: string; expiresAt: string } {
  const links = linksIn(dataDir);
  for (const key of links.keys()) if ((links.get(key)?.expiresAt ?? Infinity) <= Date.now()) links.remove(key);
  const code = newSecret();
  const expiresAt = Date.now() + LINK_MINUTES * MINUTE;
  links.add(digest(code), { expiresAt });
  return { url: `${baseUrl}/#login=${code}`, expiresAt: new Date(expiresAt).toISOString() };
}

/** True only once for each link. */
export function useLoginLink(dataDir: string, code: string): boolean {
  const links = linksIn(dataDir);
  const link = links.get(digest(code));
  return link !== null && links.remove(digest(code)) && link.expiresAt > Date.now();
}
