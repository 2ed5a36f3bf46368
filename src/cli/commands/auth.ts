import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { createLoginLink, LINK_MINUTES } from "../../adapters/auth/login-links.ts";
import { hashPassword } from "../../adapters/auth/passwords.ts";
import type * as Api from "../../domain/api/replies.ts";
import { Refusal } from "../../domain/errors.ts";
import { notedDaemon } from "../address.ts";
import { Client, connect, Unreachable } from "../client.ts";
import { commandLine, shortPath } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { print, report, tell } from "../output.ts";
import { ownDataDirectory } from "../own-data-directory.ts";
import { printTable } from "../table.ts";
import { relativeTime } from "../words.ts";

const PASSWORD_LENGTH = { least: 8, most: 1024 };

export async function link(context: Context & { baseUrl?: string }): Exit {
  const dataDir = ownDataDirectory(context);
  const daemon = notedDaemon(dataDir);
  if (!daemon) {
    const message = `No daemon runs on ${shortPath(dataDir)}. Start one with: ${commandLine(context, "start")}`;
    throw new Unreachable(message, true);
  }
  const base = context.baseUrl ?? daemon.url;
  const { mode } = await new Client(daemon.url, context).get<Api.Me>("/auth/me");
  const reply = mode === "none" ? { url: base, expiresAt: null } : createLoginLink(dataDir, base);
  report(context, reply, ({ url }) => {
    print(url);
    tell(mode === "none" ? "It needs no login." : `It logs one browser in as admin, within ${LINK_MINUTES} minutes.`);
  });
}

export async function hash(context: Context): Exit {
  const password = process.stdin.isTTY ? await askTwice() : (await text(process.stdin)).replace(/\r?\n$/, "");
  const { least, most } = PASSWORD_LENGTH;
  if (password.length < least || password.length > most || /[\r\n]/.test(password)) {
    throw new Refusal("usage", `The password must be one line of ${least} to ${most} characters.`);
  }
  report(context, { hash: await hashPassword(password) }, (reply) => print(reply.hash));
}

async function askTwice(): Promise<string> {
  // With no output, what is typed is not shown.
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  const lines = reader[Symbol.asyncIterator]();
  async function ask(prompt: string): Promise<string> {
    process.stderr.write(prompt);
    const { done, value } = await lines.next();
    tell("");
    if (done) throw new Refusal("usage", "No password was given.");
    return value;
  }
  try {
    const password = await ask("Password: ");
    if (password === (await ask("Again: "))) return password;
    throw new Refusal("usage", "The two passwords differ.");
  } finally {
    reader.close();
  }
}

export async function audit(context: Context & { limit: number; offset?: number }): Exit {
  const { limit, offset } = context;
  report(context, await (await connect(context)).get<Api.AuditTrail>("/audit", { limit, offset }), ({ entries }) => {
    if (entries.length === 0) return print("Nothing is recorded.");
    printTable(
      ["when", "user", "from", "action", "input", "error"],
      entries.map(({ time, user, address, action, input, error }) => [
        relativeTime(time),
        user,
        address,
        action.replace("/api/v1", ""),
        Object.keys(input).length > 0 ? JSON.stringify(input) : null,
        error,
      ]),
    );
  });
}
