import { Ban, Check, CircleDot, Clock, type LucideIcon, TriangleAlert, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Api } from "../data/api.ts";
import { words } from "./format.ts";

/** Colour always means the same: at work, went well, needs a look, broke, waits, or takes no part. */
export type Tone = "active" | "good" | "warn" | "bad" | "waiting" | "quiet";

export const TONE_ICONS: Record<Tone, LucideIcon> = {
  active: CircleDot,
  good: Check,
  warn: TriangleAlert,
  bad: X,
  waiting: Clock,
  quiet: Ban,
};

const NAMES_BY_TONE: Partial<Record<Tone, string>> = {
  active: "alive reserved starting running cancelling finalizing polling recovering",
  good: "completed succeeded started would_start enabled delivered",
  warn: "paused draining stopping recovery_pending untrusted backingOff rateLimited filter_unknown shell_filter_unknown condition_unknown condition_failed skipped_missed skipped_blocked budget usage_limit follow_up_limit skipped_budget skipped_usage_limit",
  bad: "needsPerson failed crashed start_error timed_out blocked start_failed",
  waiting:
    "pending waiting locked backoff workflow_limit source_limit global_limit gate_closed pending_checks skipped_limit outside_hours skipped_outside_hours",
};

const TONES = new Map(
  Object.entries(NAMES_BY_TONE).flatMap(([tone, names]) => names.split(" ").map((name) => [name, tone as Tone])),
);

export const toneOf = (name: string): Tone => TONES.get(name) ?? "quiet";

export function Pill({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  const Icon = TONE_ICONS[tone];
  return (
    <span class={`pill ${tone}`}>
      <Icon size={12} strokeWidth={2.5} />
      {children}
    </span>
  );
}

/** For any of the API's states and decisions. */
export function StatePill({ state }: { state: string }) {
  return <Pill tone={toneOf(state)}>{words(state)}</Pill>;
}

export function standingOf({ status, outcome, question }: Api.Run): { tone: Tone; label: string } {
  if (outcome === "success") return { tone: "good", label: "Succeeded" };
  if (outcome === "failure") return { tone: "warn", label: question ? "Asked" : "Failed" };
  return { tone: toneOf(status), label: words(status) };
}

export function RunPill({ run }: { run: Api.Run }) {
  const { tone, label } = standingOf(run);
  return <Pill tone={tone}>{label}</Pill>;
}
