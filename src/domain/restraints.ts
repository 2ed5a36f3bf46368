// The rules that keep an unattended daemon from starting work: usage limits, daily budgets and active hours.
import type { ActiveHours, Config, Secret, Workflow } from "./config/types.ts";
import { nextSlot, slotsBetween } from "./cron.ts";
import { DAY } from "./duration.ts";
import { iso } from "./records.ts";
import { dollars } from "./usage.ts";

export interface Restraint {
  decision: "usage_limit" | "budget" | "outside_hours";
  reason: string;
}

export interface Allowance {
  restraint: Restraint | null;
  /** When time alone changes it. */
  until: number | null;
}

export interface CredentialPause {
  /** Places, such as `env:ANTHROPIC_API_KEY`; never values. */
  credentials: string[];
  kind: "usage_limit" | "login";
  until: number;
  reason: string;
}

/** What a usage limit that this workflow's worker meets is a limit of. */
export function credentialsOf({ id, execute: { agent, secrets } }: Workflow, loginVariables: string[]): string[] {
  const places = Object.entries(secrets)
    .filter(([name]) => !agent || loginVariables.includes(name))
    .flatMap(([, secret]) => placeOf(secret) ?? []);
  return places.length > 0 ? places : [agent ? `login:${agent.name}` : `workflow:${id}`];
}

export function pauseOn(credentials: string[], pauses: CredentialPause[]): CredentialPause | undefined {
  const own = pauses.filter((pause) => pause.credentials.some((credential) => credentials.includes(credential)));
  return own.sort((a, b) => b.until - a.until)[0];
}

export function pauseReason({ kind, credentials, until, reason }: CredentialPause): string {
  const what = kind === "login" ? "was rejected; it is tried again at" : "has reached its usage limit until";
  return `${credentials.join(", ")} ${what} ${iso(until)}: ${reason}`;
}

export function budgetZone({ activeHours }: Pick<Config, "activeHours">): string {
  return activeHours?.timezone ?? "UTC";
}

/** The day that `now` lies in. */
export function budgetDay(config: Pick<Config, "activeHours">, now: number): { start: number; end: number } {
  const midnight = { cron: "0 0 * * *", timezone: budgetZone(config) };
  const [start = now] = slotsBetween(midnight, now - 2 * DAY, now, 1).slots;
  return { start, end: nextSlot(midnight, now) ?? now + DAY };
}

export interface AllowanceFacts {
  config: Config;
  pause: CredentialPause | undefined;
  /** In dollars; of all workflows if none is named. */
  spentSince(start: number, workflowId?: string): number;
  now: number;
}

export function allowanceOf(workflow: Workflow, facts: AllowanceFacts): Allowance {
  const { pause, config, now } = facts;
  // The budget comes first, so that a pause neither hides nor repeats the news of it.
  const spent = overBudget(workflow, facts);
  if (spent) return spent;
  if (pause) return { restraint: { decision: "usage_limit", reason: pauseReason(pause) }, until: pause.until };
  return byHours(workflow.activeHours ?? config.activeHours, now);
}

function overBudget({ id, budget }: Workflow, { config, spentSince, now }: AllowanceFacts): Allowance | null {
  const caps = [
    { name: "the workflow's daily budget", cap: budget.perDayUsd, workflowId: id },
    { name: "the daily budget", cap: config.budget.perDayUsd, workflowId: undefined },
  ];
  for (const { name, cap, workflowId } of caps) {
    if (cap === null) continue;
    const day = budgetDay(config, now);
    const spent = spentSince(day.start, workflowId);
    if (spent < cap) continue;
    const reason = `${name} is used up (${dollars(spent)} of ${dollars(cap)}) until ${iso(day.end)}`;
    return { restraint: { decision: "budget", reason }, until: day.end };
  }
  return null;
}

function byHours(hours: ActiveHours | null, now: number): Allowance {
  if (!hours || hours.from === hours.to) return { restraint: null, until: null };
  const next = (time: string) => {
    const [hour = 0, minute = 0] = time.split(":").map(Number);
    return nextSlot({ cron: `${minute} ${hour % 24} * * *`, timezone: hours.timezone }, now) ?? Infinity;
  };
  const [opens, closes] = [next(hours.from), next(hours.to)];
  if (closes <= opens) return { restraint: null, until: closes };
  const reason = `outside the active hours (${hours.from} to ${hours.to}, ${hours.timezone}) until ${iso(opens)}`;
  return { restraint: { decision: "outside_hours", reason }, until: opens };
}

function placeOf(secret: Secret): string | null {
  return "env" in secret ? `env:${secret.env}` : "file" in secret ? `file:${secret.file}` : null;
}
