import type { Config } from "../../domain/config/types.ts";
import { REDACTED } from "../../domain/worker/redaction.ts";
import { masked } from "./masked.ts";
import { route } from "./route.ts";

function redacted(config: Config): Config {
  // A webhook's address is often its only credential.
  const channels = config.notifications.channels.map((channel) => ({ ...channel, url: channel.url && REDACTED }));
  return masked({ ...config, notifications: { ...config.notifications, channels } });
}

export const configRoutes = [
  route({
    method: "GET",
    path: "/api/v1/config",
    role: "viewer",
    reply: "CurrentConfig",
    handle: ({ daemon }) => ({ config: redacted(daemon.config()), overrides: daemon.overrides(), externalLinks: [] }),
  }),
  route({
    method: "GET",
    path: "/api/v1/config/files",
    role: "viewer",
    reply: "ConfigFileList",
    handle: ({ daemon }) => ({ files: daemon.configFiles() }),
  }),
  route({
    method: "POST",
    path: "/api/v1/config/validate",
    role: "viewer",
    reply: "Validation",
    handle: ({ daemon }) => daemon.validateConfig(),
  }),
  route({
    method: "POST",
    path: "/api/v1/config/reload",
    role: "operator",
    reply: "Reloaded",
    handle: ({ daemon, access }) => daemon.reloadConfig().finally(access.followConfig),
  }),
];
