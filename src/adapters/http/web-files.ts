import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { type H3Event, HTTPResponse } from "h3";
import { Refusal } from "../../domain/errors.ts";

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

const MEDIA_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** The build puts compressed copies beside each file. */
const ENCODINGS = [
  { name: "br", suffix: ".br" },
  { name: "gzip", suffix: ".gz" },
];

const ASSET = /^\/assets\/[\w-][\w.-]*$/;

/** Answers a GET that no API route took. The UI has its own router, so each of its pages gets the same document. */
export async function serveWebFile(webDir: string, { req, url: { pathname } }: H3Event): Promise<HTTPResponse> {
  const isAsset = ASSET.test(pathname);
  const wantsPage = req.headers.get("accept")?.includes("text/html") && !/^\/(api|assets)(\/|$)/.test(pathname);
  if (!isAsset && !wantsPage && pathname !== "/") {
    throw new Refusal("not_found", `There is no route ${req.method} ${pathname}.`);
  }

  const file = join(webDir, isAsset ? pathname : "index.html");
  const accepted = (req.headers.get("accept-encoding") ?? "").split(",").map((name) => name.trim());
  for (const encoding of [...ENCODINGS.filter(({ name }) => accepted.includes(name)), null]) {
    const body = await readFile(file + (encoding?.suffix ?? "")).catch(() => null);
    if (!body) continue;
    const headers = {
      "content-type": MEDIA_TYPES[extname(file)] ?? "application/octet-stream",
      "content-security-policy": CONTENT_SECURITY_POLICY,
      // An asset's name holds the hash of its content.
      "cache-control": isAsset ? "public, max-age=31536000, immutable" : "no-cache",
      vary: "accept-encoding",
      ...(encoding && { "content-encoding": encoding.name }),
    };
    return new HTTPResponse(body, { headers });
  }
  throw new Refusal("not_found", isAsset ? `There is no file ${pathname}.` : "The UI is not built. Run npm run build.");
}
