// Stand-ins for `claude` and `codex`. Like the real ones, they continue a conversation and report its whole usage.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** What one start of either program does, in the order of these keys. */
export interface FakeTurn {
  /** Only for a prompt that holds this text. */
  when?: string;
  /** By default a turn is played once. */
  repeat?: boolean;
  /** Defaults: $0.01, 1,000 and 100. claude tells the tokens at once and the cost at its end; codex tells no cost. */
  costUsd?: number;
  inputTokens?: number;
  outputTokens?: number;
  say?: string;
  /** Really runs, in the workspace, and shows as a tool call. It can wait for a file to hold the turn open. */
  sh?: string;
  answer?: object;
  /** In place of the answer. Only claude has `budget`. */
  trouble?: "usage_limit" | "login" | "budget" | "failed";
  /** Epoch ms. codex gives whole minutes, so its adapter reports the next one. */
  retryAt?: number;
  /** Printed in place of all the above, such as a recorded stream. */
  lines?: string[];
  exit?: number;
}

export interface FakeCall {
  name: "claude" | "codex";
  args: string[];
  prompt: string;
  cwd: string;
  env: Record<string, string>;
  sessionId: string;
  resumed: boolean;
}

const PROGRAM = fileURLToPath(new URL("fake-agent.mjs", import.meta.url));

/** Creates the programs in `dir`; put `bin` on the daemon's PATH. Each start plays the first turn left that fits. */
export function fakeAgents(dir: string, ...first: FakeTurn[]) {
  const [bin, conversations, calls] = ["bin", "conversations", "calls.jsonl"].map((name) => join(dir, name));
  for (const folder of [bin, conversations]) mkdirSync(folder, { recursive: true });
  for (const name of ["claude", "codex"]) {
    const script = `#!/bin/sh\nexec '${process.execPath}' '${PROGRAM}' '${dir}' ${name} "$@"\n`;
    writeFileSync(join(bin, name), script, { mode: 0o755 });
  }
  const turns: FakeTurn[] = [];
  function add(...more: FakeTurn[]) {
    turns.push(...more);
    writeFileSync(join(dir, "turns.new"), JSON.stringify(turns));
    renameSync(join(dir, "turns.new"), join(dir, "turns.json"));
  }
  add(...first);
  return {
    bin,
    add,
    calls: (): FakeCall[] =>
      existsSync(calls)
        ? readFileSync(calls, "utf8")
            .split("\n")
            .slice(0, -1)
            .map((line) => JSON.parse(line))
        : [],
    forgetConversations() {
      rmSync(conversations, { recursive: true });
      mkdirSync(conversations);
    },
  };
}
