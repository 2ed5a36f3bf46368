import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI_TOKEN_FILE, type CliToken } from "./cli-token.ts";
import { TOKEN_PREFIX } from "./named-tokens.ts";
import { newSecret } from "./secrets.ts";

const CONTROL_TOKEN_FILE = "control.token";

/** The two tokens that the daemon leaves in its data directory. They die with its process. */
export class LocalTokens {
  readonly cli = TOKEN_PREFIX + newSecret();
  readonly control = TOKEN_PREFIX + newSecret();

  constructor(private readonly dataDir: string) {}

  write({ url, port }: { url: string; port: number }): void {
    const { pid } = process;
    this.writeWhole(CLI_TOKEN_FILE, { token: this.cli, url, pid } satisfies CliToken);
    this.writeWhole(CONTROL_TOKEN_FILE, { token: this.control, port, pid });
  }

  remove(): void {
    for (const name of [CLI_TOKEN_FILE, CONTROL_TOKEN_FILE]) rmSync(join(this.dataDir, name), { force: true });
  }

  private writeWhole(name: string, content: object): void {
    const draft = join(this.dataDir, `${name}.new`);
    writeFileSync(draft, JSON.stringify(content), { mode: 0o600 });
    renameSync(draft, join(this.dataDir, name));
  }
}
