// A config directory with the built daemon on it, as a user would run it. Nothing here needs vitest.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { cliTokenFor } from "../../src/adapters/auth/cli-token.ts";

export const entry = () => process.env.ADISPATCH_TEST_ENTRY ?? join(import.meta.dirname, "../../dist/main.js");

/** Polls until `probe` gives something truthy without throwing, and returns it. */
export async function until(probe, what = probe.toString(), timeoutMs = 40_000) {
  const deadline = Date.now() + timeoutMs;
  for (let wait = 5; ; wait = Math.min(wait * 1.5, 100)) {
    let failure;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for: ${what}`, { cause: failure });
    await sleep(wait);
  }
}

export class Project {
  dir = realpathSync(mkdtempSync(join(tmpdir(), "adispatch-")));
  configDir = join(this.dir, "config");
  dataDir = join(this.dir, "data");
  /** Nothing else is inherited. A test that uses GitHub sets the URL of its own double here. */
  env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    HOME: this.dir,
    GITHUB_API_URL: "http://127.0.0.1:9",
  };
  daemons: RunningDaemon[] = [];

  path(file: string) {
    return join(this.configDir, file);
  }

  /** Objects are written as YAML, and text that starts with `#!` is made executable. */
  write(files: Record<string, string | object>) {
    for (const [file, content] of Object.entries(files)) {
      const text = typeof content === "string" ? content : stringify(content, { aliasDuplicateObjects: false });
      const draft = join(this.dir, "draft");
      mkdirSync(dirname(this.path(file)), { recursive: true });
      writeFileSync(draft, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
      renameSync(draft, this.path(file));
    }
    return this;
  }

  read(file: string) {
    return readFileSync(this.path(file), "utf8");
  }

  args(...args: string[]) {
    return [entry(), "--config-dir", this.configDir, "--data-dir", this.dataDir, ...args];
  }

  cli(...args: string[]): Promise<{ code: number; stdout: string; stderr: string }> {
    return new Promise((resolve) => {
      execFile(process.execPath, this.args(...args), { env: this.env, cwd: this.dir }, (error, stdout, stderr) =>
        resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
      );
    });
  }

  /** Settles once the daemon is ready. */
  async start(...flags: string[]) {
    const port = flags.includes("--port") ? [] : ["--port", "0"];
    const daemon = new RunningDaemon(this.args("start", ...port, ...flags), this);
    this.daemons.push(daemon);
    await daemon.listening;
    return daemon;
  }

  /** Workers outlive the daemon, so they are ended too: the process groups whose wrapper names this directory. */
  async remove() {
    await Promise.all(this.daemons.map((daemon) => daemon.kill("SIGKILL")));
    const processes = execFileSync("ps", ["-A", "-ww", "-o", "pgid=,args="], { encoding: "utf8", maxBuffer: 1 << 28 });
    const ours = processes.split(/\n(?=\s*\d+ )/).filter((line) => line.includes(join(this.dataDir, "runs")));
    for (const group of new Set(
      ours.filter((line) => /^\s*\d+ (\/bin\/)?sh -c /.test(line)).map((line) => parseInt(line)),
    )) {
      try {
        process.kill(-group, "SIGKILL");
      } catch {
        // It has just ended by itself.
      }
    }
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

export class RunningDaemon {
  url = "";
  /** Its log lines, parsed; a line that is no JSON is `{ raw }`. */
  log: any[] = [];
  child;
  dataDir: string;
  listening: Promise<void>;
  exited: Promise<number | null>;

  constructor(args: string[], { env, dir, dataDir }: Project, program = process.execPath) {
    this.dataDir = dataDir;
    this.child = spawn(program, args, { env, cwd: dir, stdio: ["ignore", "ignore", "pipe"] });
    this.exited = once(this.child, "close").then(([code]) => code);
    this.listening = new Promise((resolve, reject) => {
      createInterface({ input: this.child.stderr }).on("line", (line) => {
        const parsed = line.startsWith("{") ? JSON.parse(line) : { raw: line };
        this.log.push(parsed);
        if (this.url || !parsed.msg?.startsWith("adispatchd is listening")) return;
        this.url = parsed.url;
        resolve();
      });
      void this.exited.then((code) => reject(new Error(`The daemon exited with ${code}:\n${this.logText()}`)));
    });
  }

  logText() {
    return this.log.map((line) => line.raw ?? JSON.stringify(line)).join("\n");
  }

  kill(signal: NodeJS.Signals) {
    this.child.kill(signal);
    return this.exited;
  }

  /** The data directory's token, if the config asks for a login. */
  loginHeaders(): Record<string, string> {
    const token = cliTokenFor(this.dataDir, this.url);
    return token ? { authorization: `Bearer ${token}` } : {};
  }

  /** `path` is below /api/v1. Any status is returned. */
  async request(method: string, path: string, body?: object): Promise<{ status: number; body: any }> {
    const headers = method === "GET" ? {} : { "x-adispatch-request": "1", "content-type": "application/json" };
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { ...headers, ...this.loginHeaders() },
      ...(body && { body: JSON.stringify(body) }),
    });
    return { status: response.status, body: await response.json() };
  }

  /** Like `request`, but gives the body and throws on an error status. */
  async call(method: string, path: string, body?: object) {
    const reply = await this.request(method, path, body);
    if (reply.status >= 400) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  get = (path: string) => this.call("GET", path);
  post = (path: string, body: object = {}) => this.call("POST", path, body);
  patch = (path: string, body: object) => this.call("PATCH", path, body);

  /** Gives the new run's id. */
  async startRun(workflow: string, body: object = {}): Promise<string> {
    return (await this.post(`/workflows/${workflow}/start`, body)).run.id;
  }

  /** Newest first. */
  async runs(query: Record<string, string> = {}) {
    return (await this.get(`/runs?${new URLSearchParams({ limit: "500", ...query })}`)).runs;
  }

  /** Waits until the run's detail satisfies `test`, by default until it has ended. */
  waitForRun(id: string, test = (run) => !run.active) {
    const probe = async () => {
      const run = await this.get(`/runs/${id}`);
      return test(run) && run;
    };
    return until(probe, `run ${id}: ${test}`);
  }

  /** Waits for `count` ended runs that match the query, and gives them oldest first. */
  endedRuns(query: Record<string, string>, count = 1) {
    const probe = async () => {
      const runs = await this.runs({ ...query, active: "false" });
      return runs.length >= count && runs.reverse();
    };
    return until(probe, `${count} ended run(s) of ${JSON.stringify(query)}`);
  }

  /** Waits until the workflow's diagnosis has this decision for the item, and gives the candidate. */
  waitForDecision(workflow: string, itemKey: string, decision: string) {
    const probe = async () => {
      const { diagnosis } = await this.get(`/workflows/${workflow}`);
      const candidate = diagnosis?.candidates.find((each) => each.itemKey === itemKey);
      if (candidate?.decision === decision) return candidate;
      throw new Error(`It is: ${JSON.stringify(candidate ?? diagnosis)}`);
    };
    return until(probe, `${workflow} to decide ${decision} on ${itemKey}`);
  }

  async logOf(id: string, stream = "stdout"): Promise<string> {
    return (await this.get(`/runs/${id}/logs?stream=${stream}&limit=1048576`)).data;
  }
}
