import { BY_HAND, comment, hasLabel, onLabel, onSchedule, relabel, type Setup, shell } from "../world/config.ts";
import type { Random } from "../world/random.ts";

/** The labels that a run puts on its item at its start, and that each of its closing hooks takes off. */
export const WORKING_LABELS = ["coding", "reviewing", "building"];
/** By workflow: the label that starts it once. */
export const START_LABELS = { coder: "ready", reviewer: "review", triage: "new", builder: "build" };

const VARIANTS = 12;
const CLOSED_FOR_A_MINUTE = { from: "12:02", to: "12:01" };
const TOKEN = { secrets: { GH_TOKEN: { identity: "bot", delivery: "file" } } };

/** One of a few configs, since loading one costs as much as a seed. A new feature joins by appearing here. */
export function drawSetup(random: Random): Setup {
  const variant = random.between(0, VARIANTS - 1);
  const among = <T>(...choices: T[]) => choices[variant % choices.length];
  const script = (name: string, more = {}) => shell(name, { timeout: "20s", ...more });

  const coder = {
    ...onLabel("ready"),
    max_concurrent: among(2, 1, 2),
    cancel_when: hasLabel("stop"),
    retry: { max_technical_failures: among(1, 2), max_runs_per_item: among(10, 1, 2) },
    execute: shell("coder", {
      ...TOKEN,
      timeout: { max_duration: "50s", idle_timeout: "25s" },
      cancel_grace: "5s",
      keep: ["*.txt"],
    }),
    on_start: [relabel("ready", "coding"), ...among([], [comment("started")], [script("prepare", TOKEN)])],
    on_success: [comment("done"), relabel("coding", "review")],
    on_failure: [relabel("coding", "needs-help")],
    on_result: { split: [script("split", { continue_on_error: true }), relabel("coding")] },
    on_error: [relabel("coding", "ready"), ...among([], [comment("broke")])],
    on_cancel: [...among([], [script("undo")]), relabel("coding")],
    on_retry_block: [comment("blocked")],
    on_retry_unblock: [comment("unblocked")],
  };
  const reviewer = {
    ...onLabel("review"),
    priority: 10,
    conditions: { item: [shell("reviewable")] },
    on_start: [relabel("review", "reviewing")],
    on_success: [relabel("reviewing")],
    on_failure: [relabel("reviewing", "ready")],
    on_error: [relabel("reviewing", "review")],
    on_cancel: [relabel("reviewing")],
  };
  const builder = {
    ...onLabel("build"),
    follow_up: { max: 1 },
    budget: { per_run_usd: 2, ...(variant === 3 && { per_day_usd: 1 }) },
    execute: {
      ...(variant === 9 ? { agent: { name: "claude", prompt: "Build {item.title}" } } : shell("builder")),
      checkout: true,
      setup: "install",
      verify: { run: "check", attempts: 2 },
    },
    on_start: [relabel("build", "building")],
    on_success: [{ type: "source.pull_request" }, relabel("building")],
    on_failure: [relabel("building")],
    on_error: [relabel("building", "build")],
    on_cancel: [relabel("building")],
  };
  const tick = {
    ...(variant === 6 && { active_hours: CLOSED_FOR_A_MINUTE }),
    ...onSchedule(among("* * * * *", "*/2 * * * *", "30 */2 * * * *"), { catch_up: among("latest", "none") }),
    retry: { max_technical_failures: 1 },
    ...among({ conditions: { workflow: [shell("quiet")] } }, {}, {}, { on_success: [script("report")] }),
  };

  return {
    settings: {
      ...(variant === 10 && { active_hours: CLOSED_FOR_A_MINUTE }),
      scheduler: { polling_interval: "30s", max_concurrent: among(3, 1, 2, 2) },
      lifecycle: { action_retry: { max_attempts: among(2, 1, 2), delay: among("10s", "1s") } },
      retention: among({}, {}, {}, { completed_runs: "30s", failed_runs: "30s", cleanup_interval: "2m" }),
      notifications: { channels: [{ type: "webhook", url: "https://chat.example/hook" }] },
    },
    workflows: {
      coder,
      reviewer,
      ...(variant !== 5 && { tick: variant === 7 ? BY_HAND : tick }),
      ...(variant % 3 === 0 && { builder }),
      ...(variant % 2 === 0 && { triage: onLabel("new") }),
      ...(variant % 4 === 1 && { watcher: { ...onLabel("watched"), repeat: "always" } }),
    },
  };
}
