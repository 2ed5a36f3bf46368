// Every command loads this file, so it imports nothing heavy.
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const CLI_TOKEN_FILE = "cli.token";

export interface CliToken {
  token: string;
  url: string;
  pid: number;
}

/** The data directory's token, only if `url` is the address of the daemon that wrote it. */
export function cliTokenFor(dataDir: string, url: string): string | undefined {
  try {
    const noted = JSON.parse(readFileSync(join(dataDir, CLI_TOKEN_FILE), "utf8")) as CliToken;
    return new URL(noted.url).href === new URL(url).href ? noted.token : undefined;
  } catch {
    return undefined;
  }
}
