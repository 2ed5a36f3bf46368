import { spawn } from "node:child_process";
import { SourceError } from "../../domain/errors.ts";
import type { GitRemote } from "../../domain/ports/checkouts.ts";
import { isolatedGitEnv } from "../shared/git-stand-in.ts";
import { codeOf } from "../shared/local-files.ts";
import { failureOf } from "./failures.ts";

const NETWORK_SETTINGS = /^((https?|all|no)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;
const STALLED_SECONDS = 120;
const SETTINGS = {
  "core.hooksPath": "/dev/null",
  "core.commitGraph": "false",
  // In the foreground, so that it runs while we hold the mirror.
  "gc.autoDetach": "false",
  "maintenance.autoDetach": "false",
  "fetch.recurseSubmodules": "false",
  // A redirect would take the token along to another repository.
  "http.followRedirects": "false",
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": String(STALLED_SECONDS),
};

/** Settings that reach git through its environment, and so are in no file and no command line. */
export function settingsAsEnv(settings: [key: string, value: string][]): Record<string, string> {
  const pairs = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(pairs) };
}

/** Runs git with nothing of the daemon's environment but its PATH, proxies and certificates. */
export class Git {
  readonly remote: GitRemote;
  private readonly env: NodeJS.ProcessEnv;
  private readonly signal: AbortSignal;

  private constructor(remote: GitRemote, env: NodeJS.ProcessEnv, signal: AbortSignal) {
    this.remote = remote;
    this.env = env;
    this.signal = signal;
  }

  static create(daemonEnv: NodeJS.ProcessEnv, remote: GitRemote, signal: AbortSignal): Git {
    const env = {
      ...Object.fromEntries(Object.entries(daemonEnv).filter(([name]) => NETWORK_SETTINGS.test(name))),
      // A relative entry would find a program of the worker's once git has entered the workspace.
      ...isolatedGitEnv(
        daemonEnv.PATH?.split(":")
          .filter((dir) => dir.startsWith("/"))
          .join(":"),
      ),
      ...settingsAsEnv([
        ...Object.entries(SETTINGS),
        [`http.${remote.url}.extraHeader`, `Authorization: Basic ${basicLogin(remote)}`],
      ]),
      GIT_TERMINAL_PROMPT: "0",
      GIT_NO_REPLACE_OBJECTS: "1",
      GIT_GRAFT_FILE: "/dev/null/none",
    };
    return new Git(remote, env, signal);
  }

  with(env: Record<string, string>): Git {
    return new Git(this.remote, { ...this.env, ...env }, this.signal);
  }

  /** The output without its line end. */
  async run(...args: string[]): Promise<string> {
    return (await this.pipe(args, "")).toString().trimEnd();
  }

  /** For a question that git answers with exit status 1: `null` then. */
  async ask(...args: string[]): Promise<string | null> {
    const { status, output } = await this.execute(args, "", [0, 1]);
    return status === 0 ? output.toString().trimEnd() : null;
  }

  /** Reads and writes NUL-separated records, as latin1 so that a file name in any encoding survives the round trip. */
  async records(args: string[], input: string[] = []): Promise<string[]> {
    const output = await this.pipe(args, Buffer.from(input.map((record) => `${record}\0`).join(""), "latin1"));
    return output.toString("latin1").split("\0").slice(0, -1);
  }

  async commit(tree: string, parents: string[], message: string): Promise<string> {
    const args = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])];
    return (await this.pipe(args, `${message.replaceAll("\0", "").trim()}\n`)).toString().trimEnd();
  }

  commitAt(name: string): Promise<string | null> {
    return this.ask("rev-parse", "--quiet", "--verify", `${name}^{commit}`);
  }

  async contains(commit: string, ancestor: string): Promise<boolean> {
    return commit === ancestor || (await this.ask("merge-base", "--is-ancestor", ancestor, commit)) !== null;
  }

  as({ name, email }: { name: string; email: string }): Git {
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email };
    return this.with({ ...author, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email });
  }

  private async pipe(args: string[], input: string | Buffer): Promise<Buffer> {
    return (await this.execute(args, input, [0])).output;
  }

  private execute(args: string[], input: string | Buffer, goodStatuses: number[]) {
    const { signal, remote } = this;
    return new Promise<{ status: number; output: Buffer }>((resolve, reject) => {
      const calledOff = () => new SourceError("outage", `git ${args[0]} was called off.`);
      if (signal.aborted) return reject(calledOff());
      // A group of its own, so that its helpers end with it.
      const child = spawn("git", args, { cwd: "/", env: this.env, detached: true });
      const stop = () => {
        try {
          process.kill(-child.pid!, "SIGKILL");
        } catch {
          // It has just ended by itself.
        }
      };
      signal.addEventListener("abort", stop);
      const output: Buffer[] = [];
      const errors: Buffer[] = [];
      child.stdout.on("data", (chunk: Buffer) => output.push(chunk));
      child.stderr.on("data", (chunk: Buffer) => errors.push(chunk));
      child.stdin.on("error", () => {}).end(input);
      child.on("error", (error) => {
        const missing = "git is not on the daemon's PATH. Install git 2.32 or later.";
        reject(codeOf(error) === "ENOENT" ? new SourceError("invalid", missing) : error);
      });
      child.on("close", (status) => {
        signal.removeEventListener("abort", stop);
        if (signal.aborted) return reject(calledOff());
        if (status !== null && goodStatuses.includes(status)) return resolve({ status, output: Buffer.concat(output) });
        const said = Buffer.concat(errors).toString().replaceAll(basicLogin(remote), "***");
        reject(failureOf(args[0]!, remote.token ? said.replaceAll(remote.token, "***") : said, remote.url));
      });
    });
  }
}

const basicLogin = ({ token }: GitRemote) => Buffer.from(`x-access-token:${token}`).toString("base64");
