// The two programs under measurement, started, asked and removed in the same way.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { cliTokenFor } from "../src/adapters/auth/cli-token.ts";
import { basics, notes, workflows } from "../test/e2e/workshop.ts";
import { freePort } from "../test/support/free-port.ts";
import { Project } from "../test/support/project.ts";
import { now, poll } from "./timing.ts";

const STAMP = '#!/bin/sh\ndate +%s%N >>"$HOME/stamps"\n';
const WORKERS = { "stamp.sh": STAMP, "sleep.sh": `${STAMP}exec sleep 900\n` };
export type Worker = "stamp" | "sleep";

/** High enough that no start is refused. */
const NO_LIMIT = 10_000;
const inUse = new Set<Subject>();

export abstract class Subject {
  readonly project = new Project().write(WORKERS);
  node = process.execPath;
  child: ChildProcess;
  url: string;
  headers: Record<string, string> = {};
  private readonly agent = new Agent({ keepAlive: true });
  private exited: Promise<unknown>;

  protected abstract args(port: number): string[];
  abstract start(worker: Worker): Promise<unknown>;
  /** Waits until that many runs in all are over. */
  abstract completed(count: number): Promise<unknown>;

  /** Gives the milliseconds from the launch to the first 200. The log goes to a file, as under a service manager. */
  async launch(): Promise<number> {
    const port = await freePort();
    const { dir, env } = this.project;
    const log = openSync(join(dir, "log"), "a");
    this.url = `http://127.0.0.1:${port}`;
    const launchedAt = now();
    this.child = spawn(this.node, this.args(port), { cwd: dir, env, detached: true, stdio: ["ignore", log, log] });
    this.exited = once(this.child, "exit");
    closeSync(log);
    await poll(() => {
      if (this.child.exitCode !== null) throw new Error(`It exited:\n${readFileSync(join(dir, "log"), "utf8")}`);
      return this.call("GET", "/ready").catch(() => false);
    }, "the first 200");
    return now() - launchedAt;
  }

  /** Throws on an error status. */
  private async call(method: string, path: string, body?: object) {
    const headers = { ...this.headers, "content-type": "application/json", "x-adispatch-request": "1" };
    const sent = request(`${this.url}${path}`, { method, headers, agent: this.agent });
    const [reply] = await once(sent.end(body && JSON.stringify(body)), "response");
    let text = "";
    await once(
      reply.setEncoding("utf8").on("data", (chunk) => (text += chunk)),
      "end",
    );
    if (reply.statusCode >= 400) throw new Error(`${method} ${path}: ${reply.statusCode} ${text}`);
    return JSON.parse(text);
  }

  get = (path: string) => this.call("GET", `/api/v1${path}`);
  post = (path: string, body: object = {}) => this.call("POST", `/api/v1${path}`, body);

  /** Waits for that many stamps in all, and gives their instants in the order written. */
  async stamps(count: number, everyMs = 5): Promise<number[]> {
    await poll(() => notes(this.project, "stamps").length >= count, `${count} stamps`, everyMs);
    return notes(this.project, "stamps").map((nanoseconds) => Number(nanoseconds) / 1e6);
  }

  /** The floor's workers share its process group and die with it. The daemon's have their own. */
  async kill(signal: NodeJS.Signals = "SIGKILL") {
    if (this.child?.exitCode === null && this.child.signalCode === null) process.kill(-this.child.pid, signal);
    await this.exited;
  }

  async remove() {
    await this.kill();
    this.agent.destroy();
    await this.project.remove();
  }
}

export class Floor extends Subject {
  protected args(port: number) {
    return [join(import.meta.dirname, "floor.js"), String(port)];
  }

  start(worker: Worker, more: { count?: number; at?: number } = {}) {
    return this.post("/start", { command: this.project.path(`${worker}.sh`), ...more });
  }

  /** It keeps no record, so a run is over once it has stamped. */
  completed(count: number) {
    return this.stamps(count);
  }
}

/** It has a manual workflow for each worker, and an empty `files` source named `items`. */
export class Daemon extends Subject {
  constructor(settings: object = {}) {
    super();
    const scheduler = { max_concurrent: NO_LIMIT };
    this.project.write(basics({ scheduler, ...settings }));
    this.addWorkflows({ stamp: this.running("stamp"), sleep: this.running("sleep") });
  }

  /** The keys of a workflow that runs this worker. */
  running(worker: Worker, rest: object = {}) {
    return {
      max_concurrent: NO_LIMIT,
      execute: { type: "shell", command: this.project.path(`${worker}.sh`) },
      ...rest,
    };
  }

  addWorkflows(byId: Record<string, object>) {
    this.project.write(workflows(byId));
    return this;
  }

  protected args(port: number) {
    return this.project.args("start", "--port", String(port));
  }

  override async launch() {
    const ms = await super.launch();
    const token = cliTokenFor(this.project.dataDir, this.url);
    if (token) this.headers = { authorization: `Bearer ${token}` };
    return ms;
  }

  start(workflow: string) {
    return this.post(`/workflows/${workflow}/start`);
  }

  /** Over means that the ending is in the database, which is where the list of runs is read from. */
  async completed(count: number) {
    await this.stamps(count);
    const stored = async () => (await this.get("/runs?status=completed&limit=1")).total;
    await poll(async () => (await stored()) >= count, `${count} completed runs`, 5);
  }
}

/** Removes the subject, with its workers and files, however `use` ends. */
export async function using<S extends Subject, T>(subject: S, use: (subject: S) => Promise<T>): Promise<T> {
  inUse.add(subject);
  try {
    return await use(subject);
  } finally {
    await subject.remove();
    inUse.delete(subject);
  }
}

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => Promise.all([...inUse].map((subject) => subject.remove())).finally(() => process.exit(1)));
}
