import { expect, onTestFinished } from "vitest";
import { MAIN_STEP } from "../../../src/domain/ports/executor.ts";
import { watchInvariants } from "../invariants.ts";
import type { Setup } from "../world/config.ts";
import type { Behaviour } from "../world/processes.ts";
import { World, type WorldOptions } from "../world/world.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** A world with no faults but those that a test makes. It begins at 12:00:10, and the invariants watch it too. */
export class Scenario extends World {
  /** By the argument of the workflow's or the action's command. The others end well after a second. */
  readonly jobs: Record<string, Behaviour> = {};

  constructor(setup: Setup, options?: WorldOptions) {
    super(setup, options);
    this.processes.behave = (_job, { args }) => this.jobs[String(args[0])] ?? { durationMs: SECOND };
    watchInvariants(this);
    onTestFinished(() => {
      this.close();
      expect(this.violations).toEqual([]);
    });
  }

  async until(isDone: () => unknown, withinMs = HOUR): Promise<void> {
    expect(await this.timeline.pass(withinMs, isDone), `${isDone} within ${withinMs} ms`).toBe(true);
  }

  /** Passes time until the call is answered. */
  async answer<T>(call: Promise<T>): Promise<T> {
    let isAnswered = false;
    call.catch(() => {}).finally(() => (isAnswered = true));
    await this.until(() => isAnswered);
    return call;
  }

  async restart(downMs = SECOND): Promise<void> {
    this.crash();
    await this.pass(downMs);
    this.start();
  }

  /** Starts a run by hand, and waits for its worker. */
  async startWorker(workflowId: string, item?: string) {
    const { id } = await this.answer(this.daemon.start(workflowId, item ? { item: `tracker:${item}` } : {}));
    await this.until(() => this.run(id).startedAt);
    return { id, process: this.processes.of({ runId: id, step: MAIN_STEP }) };
  }

  run(id: string) {
    return this.database.runs.get(id);
  }

  /** Oldest first. */
  firings(workflowId: string) {
    const own = [...this.database.firings.values()].filter((firing) => firing.workflowId === workflowId);
    return own.sort((a, b) => a.scheduledFor.localeCompare(b.scheduledFor));
  }

  /** As in `12:01 started`. */
  slots(workflowId: string): string[] {
    return this.firings(workflowId).map(({ scheduledFor, decision }) => `${scheduledFor.slice(11, 16)} ${decision}`);
  }

  notified(): string[] {
    return [...this.database.notifications.values()].map(({ eventType }) => eventType);
  }

  async decisionOn(workflowId: string, item: string): Promise<string | undefined> {
    const decisions = await this.database.history.decisions(`tracker:${item}`, 100);
    return decisions.find((decision) => decision.workflowId === workflowId)?.decision;
  }
}

export function started(workflows: Setup["workflows"], settings: object = {}): Scenario {
  const scenario = new Scenario({ workflows, settings });
  scenario.start();
  return scenario;
}
