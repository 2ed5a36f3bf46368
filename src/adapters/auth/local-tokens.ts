import { rmSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../shared/local-files.ts";
import { CLI_TOKEN_FILE, type CliToken } from "./cli-token.ts";
import { TOKEN_PREFIX } from "./named-tokens.ts";
import { newSecret } from "./secrets.ts";

const CONTROL_TOKEN_FILE = "control.token";

/** The two tokens that the daemon leaves in its data directory. They die with its process. */
export class LocalTokens {
  readonly cli = TOKEN_PREFIX + newSecret();
  readonly control = TOKEN_PREFIX + newSecret();
  private readonly dataDir: string;

  constructor(dataDir: string) {
    this.dataDir = dataDir;
  }

  write({ url, port }: { url: string; port: number }): void {
    const { pid } = process;
    replaceFile(join(this.dataDir, CLI_TOKEN_FILE), JSON.stringify({ token: this.cli, url, pid } satisfies CliToken));
    replaceFile(join(this.dataDir, CONTROL_TOKEN_FILE), JSON.stringify({ token: this.control, port, pid }));
  }

  remove(): void {
    for (const name of [CLI_TOKEN_FILE, CONTROL_TOKEN_FILE]) rmSync(join(this.dataDir, name), { force: true });
  }
}
