import { EventEmitter } from "node:events";
import type { Ports } from "../../../src/actors/core.ts";
import { createDaemon, type Lifecycle } from "../../../src/actors/daemon.ts";
import { agents } from "../../../src/adapters/agents/agents.ts";
import type { Daemon } from "../../../src/domain/ports/daemon.ts";
import type { Source } from "../../../src/domain/ports/source.ts";
import { iso, type RunRecord } from "../../../src/domain/records.ts";
import { DATA_DIR, loadSetup, type Setup } from "./config.ts";
import { Database } from "./database.ts";
import { Repository } from "./forge.ts";
import { Life } from "./life.ts";
import { Processes } from "./processes.ts";
import { Random } from "./random.ts";
import { Services } from "./services.ts";
import { Timeline } from "./timeline.ts";
import { Tracker } from "./tracker.ts";

/** The chance of each, wherever it can happen. */
export const NO_FAULTS = { crash: 0, failedCommit: 0, failedRequest: 0, lostReply: 0, slowTurn: 0 };

export interface WorldOptions {
  seed?: number;
  startsAt?: string;
  onTrace?: ((line: string) => void) | undefined;
}

/**
 * The real daemon with everything around it simulated. Its parts emit what they see (`committed`, `launching`,
 * `spawned`, `commenting`, ...), and the invariants listen. A new port is a part with an `open(life)`, added to `portsOf`.
 */
export class World extends EventEmitter {
  readonly random: Random;
  readonly timeline: Timeline;
  readonly database = new Database(this);
  readonly tracker = new Tracker(this);
  readonly repository = new Repository(this);
  readonly processes = new Processes(this);
  readonly services = new Services(this);
  readonly violations: string[] = [];
  faults = NO_FAULTS;
  /** Aims a crash at a moment such as `after commit` or `before postComment ...`. */
  crashesAt: (moment: string) => boolean = () => false;
  life: Life | null = null;
  daemon: Daemon;
  lifecycle: Lifecycle;
  private suffixes = 0;
  /** What the config directory holds now. */
  setup: Setup;
  private readonly options: WorldOptions;

  constructor(setup: Setup, options: WorldOptions = {}) {
    super();
    this.setup = setup;
    this.options = options;
    this.random = new Random(options.seed ?? 0);
    this.timeline = new Timeline(Date.parse(options.startsAt ?? "2027-01-04T12:00:10Z"));
  }

  get isUp(): boolean {
    return !!this.life?.alive;
  }

  /** The committed runs, oldest first. */
  runs(workflowId?: string): RunRecord[] {
    return [...this.database.runs.values()].filter((run) => !workflowId || run.workflowId === workflowId);
  }

  start(): void {
    const life = (this.life = new Life(this));
    this.trace(() => "the daemon starts");
    ({ daemon: this.daemon, lifecycle: this.lifecycle } = createDaemon(
      this.portsOf(life),
      loadSetup(this.setup).config,
    ));
    void this.lifecycle.stopped.then(() => life.alive && this.end("the daemon exits"));
    this.lifecycle.recover();
  }

  crash(moment = "now"): void {
    if (this.isUp) this.end(`the daemon crashes ${moment}`);
  }

  reboot(): void {
    this.crash("with its machine");
    for (const process of this.processes.living) this.processes.end(process, { kind: "lost", cause: "reboot" });
  }

  async pass(ms: number): Promise<void> {
    await this.timeline.pass(ms);
  }

  trace(line: () => string): void {
    this.options.onTrace?.(`${iso(this.timeline.wall).slice(11, -1)} ${line()}`);
  }

  /** Notes a broken promise. Throwing would only hand the daemon one more error to cope with. */
  check(holds: unknown, violation: () => string): void {
    if (holds) return;
    this.violations.push(violation());
    this.trace(() => `VIOLATION: ${violation()}`);
  }

  close(): void {
    if (this.life) this.life.alive = false;
    this.database.connection.close();
  }

  private end(how: string): void {
    this.life.alive = false;
    this.trace(() => how);
    this.emit("down");
  }

  private portsOf(life: Life): Ports {
    const sources = new Map<string, Source>();
    const log = (level: string) => (message: string, fields?: object) => {
      if (!life.alive) return;
      this.trace(() => `${level}: ${message}`);
      this.emit("logged", level, message, fields);
    };
    return {
      ...this.processes.open(life),
      ...this.services.open(life),
      clock: life.clock,
      logger: { debug: log("debug"), info: log("info"), warn: log("warn"), error: log("error") },
      store: this.database.open(life),
      history: this.database.history,
      configFiles: { load: () => loadSetup(this.setup), read: () => [] },
      openSource: (config) => {
        if (!sources.has(config.id)) sources.set(config.id, this.tracker.open(life, config));
        return sources.get(config.id);
      },
      agents,
      checkouts: this.repository.checkouts(life),
      quotas: () => [],
      dataDir: DATA_DIR,
      randomSuffix: () => {
        const suffix = String(++this.suffixes).padStart(8, "0");
        if (life.alive) this.emit("reserving", suffix);
        return suffix;
      },
    };
  }
}
