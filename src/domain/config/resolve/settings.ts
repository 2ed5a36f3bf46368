import { join } from "node:path";
import { openBindProblem } from "../auth-settings.ts";
import type { Place } from "../place.ts";
import { EVENTS, type WrittenSettings } from "../schema/settings.ts";
import type { Action, Channel, Config } from "../types.ts";
import { resolveAuth } from "./auth.ts";
import { resolveActiveHours } from "./restraints.ts";
import {
  bytes,
  mapEntries,
  milliseconds,
  optionalMilliseconds,
  pathFrom,
  refuseRepeats,
  requireExactlyOne,
} from "./values.ts";

type Settings = Pick<
  Config,
  "server" | "auth" | "webhooks" | "scheduler" | "budget" | "activeHours" | "workspace" | "retention" | "notifications"
>;

const DEFAULT_EVENTS = EVENTS.filter((event) => event !== "retry_block_cleared");
const HEADER = { pattern: /^[A-Za-z0-9-]+$/, expected: "the name of an HTTP header" };

export function resolveSettings(written: WrittenSettings, at: Place, configDir: string, dataDir: string): Settings {
  const { scheduler, workspace, retention } = written;
  const server = resolveServer(written.server ?? {});
  const auth = resolveAuth(written.auth ?? {}, at.key("auth"));
  const openBind = openBindProblem(server.host, auth);
  if (openBind && !at.key("auth", "mode").damaged) at.key("server", "host").error(openBind);
  if (written.webhooks?.port === server.port) {
    at.key("webhooks", "port").error("must differ from server.port: webhooks have a listener of their own.");
  }
  return {
    server,
    auth,
    webhooks: written.webhooks
      ? {
          host: written.webhooks.host?.trim() ?? "127.0.0.1",
          port: written.webhooks.port,
          secretEnv: written.webhooks.secret_env,
        }
      : null,
    scheduler: {
      pollingIntervalMs: milliseconds(scheduler?.polling_interval ?? "30s"),
      maxConcurrent: scheduler?.max_concurrent ?? 5,
    },
    budget: { perDayUsd: written.budget?.per_day_usd ?? null },
    activeHours: resolveActiveHours(written.active_hours, at.key("active_hours")),
    workspace: {
      baseDir: workspace?.base_dir ? pathFrom(configDir, workspace.base_dir) : join(dataDir, "workspaces"),
      cleanup: workspace?.cleanup ?? "on_success",
    },
    retention: {
      completedRunsMs: optionalMilliseconds(retention?.completed_runs ?? "30d"),
      failedRunsMs: optionalMilliseconds(retention?.failed_runs ?? "90d"),
      blockedRunsMs: optionalMilliseconds(retention?.blocked_runs ?? "never"),
      maxLogBytes: bytes(retention?.max_log_size_per_run ?? "100MB"),
      cleanupIntervalMs: milliseconds(retention?.cleanup_interval ?? "24h"),
    },
    notifications: resolveNotifications(written.notifications ?? {}, at.key("notifications")),
  };
}

export function resolveActionRetry(
  written: { max_attempts?: number; delay?: string } | undefined,
  defaults: Action["retry"] = { maxAttempts: 3, delayMs: 30_000 },
): Action["retry"] {
  return {
    maxAttempts: written?.max_attempts ?? defaults.maxAttempts,
    delayMs: optionalMilliseconds(written?.delay) ?? defaults.delayMs,
  };
}

function resolveServer(written: NonNullable<WrittenSettings["server"]>): Config["server"] {
  return {
    host: written.host?.trim() ?? "127.0.0.1",
    port: written.port ?? 8787,
    allowedHosts: (written.allowed_hosts ?? []).map((name) => name.toLowerCase()),
  };
}

function resolveNotifications(
  written: NonNullable<WrittenSettings["notifications"]>,
  at: Place,
): Config["notifications"] {
  const on: Channel["on"] = written.on ?? DEFAULT_EVENTS;
  const channels = (written.channels ?? []).map((channel, index): Channel => {
    const here = at.key("channels", index);
    requireExactlyOne(channel, ["url", "url_env"], here);
    channel.on?.forEach((event, position) => {
      if (!on.includes(event))
        here.key("on", position).warn(`${event} is never sent, as notifications.on does not list it.`);
    });
    return {
      id: channel.id ?? `channel-${index + 1}`,
      type: channel.type,
      format: channel.format ?? "json",
      on: (channel.on ?? on).filter((event) => on.includes(event)),
      url: channel.url ?? null,
      urlEnv: channel.url_env ?? null,
      headersEnv: mapEntries(channel.headers_env, here.key("headers_env"), HEADER, (variable) => variable),
    };
  });
  refuseRepeats(
    channels.map(({ id }) => id),
    (index) => at.key("channels", index, "id"),
  );
  return { on, channels };
}
