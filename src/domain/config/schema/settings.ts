import { parseDuration } from "../../duration.ts";
import { Auth } from "./auth.ts";
import { Engine } from "./container.ts";
import {
  Count,
  Dollars,
  Duration,
  durationThat,
  EnvName,
  FilePath,
  HttpUrl,
  Id,
  matching,
  Size,
  Text,
  textThat,
  type,
} from "./values.ts";

const Port = type("1 <= number.integer <= 65535").describe("a port from 1 to 65535");
const Interval = durationThat(" of at least 1s", (ms) => ms >= 1000);
const Retention = textThat(
  '"never", or a duration with a unit (ms, s, m, h or d), such as 30d',
  (text) => text === "never" || parseDuration(text) !== null,
);
const AllowedHost = matching(
  /^(?:[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?$/,
  "a host with an optional port and no scheme, such as box.example or box.example:8443",
);
export const EVENTS = [
  "retry_block_created",
  "retry_block_cleared",
  "lifecycle_action_failed",
  "recovery_failed",
  "question",
  "budget_exceeded",
  "usage_limit",
  "login_failed",
  "pull_request_opened",
  "follow_up_limit",
] as const;
const Events = type.enumerated(...EVENTS).array();

const TimeOfDay = matching(
  /^(?:(?:[01]?\d|2[0-3]):[0-5]\d|24:00)$/,
  "a time on the 24-hour clock, such as 6:00 or 22:30",
);
export const Hours = type({ "+": "reject", from: TimeOfDay, to: TimeOfDay, "timezone?": Text });

export const ActionRetry = type({ "+": "reject", "max_attempts?": Count, "delay?": Duration });

const Channel = type({
  "+": "reject",
  type: "'webhook'",
  "format?": "'json' | 'slack' | 'discord'",
  "id?": Id,
  "on?": Events,
  "url?": HttpUrl,
  "url_env?": EnvName,
  "headers_env?": { "[string]": EnvName },
});

export const SettingsFile = type({
  "+": "reject",
  "server?": { "+": "reject", "host?": Text, "port?": Port, "allowed_hosts?": AllowedHost.array() },
  "auth?": Auth,
  "webhooks?": { "+": "reject", "host?": Text, port: Port, secret_env: EnvName },
  "scheduler?": { "+": "reject", "polling_interval?": Interval, "max_concurrent?": Count },
  "budget?": { "+": "reject", "per_day_usd?": Dollars },
  "active_hours?": Hours,
  "workspace?": { "+": "reject", "base_dir?": FilePath, "cleanup?": "'always' | 'on_success' | 'never'" },
  "container?": { "+": "reject", "engine?": Engine },
  "lifecycle?": { "+": "reject", "action_retry?": ActionRetry },
  "retention?": {
    "+": "reject",
    "completed_runs?": Retention,
    "failed_runs?": Retention,
    "blocked_runs?": Retention,
    "max_log_size_per_run?": Size,
    "cleanup_interval?": Interval,
  },
  "notifications?": { "+": "reject", "on?": Events, "channels?": Channel.array() },
});

export type WrittenHours = typeof Hours.infer;
export type WrittenSettings = typeof SettingsFile.infer;
