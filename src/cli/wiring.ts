// The only place where adapters meet actors.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { Ports } from "../actors/core.ts";
import { createDaemon, dryRunAlone } from "../actors/daemon.ts";
import { agents } from "../adapters/agents/agents.ts";
import { createAccess } from "../adapters/auth/access.ts";
import { systemClock } from "../adapters/clock/system-clock.ts";
import { configFiles } from "../adapters/config/config-files.ts";
import { containersOnDemand, removeLeftoverContainers } from "../adapters/container/on-demand.ts";
import { createFilesSources } from "../adapters/files/files-source.ts";
import { createCheckouts } from "../adapters/git/checkouts.ts";
import { createGithub } from "../adapters/github/github.ts";
import { serveApi } from "../adapters/http/server.ts";
import { kubernetesOnDemand } from "../adapters/kubernetes/on-demand.ts";
import { createWebhookDelivery } from "../adapters/notify/webhook.ts";
import { createShell } from "../adapters/shell/shell.ts";
import { openHistory } from "../adapters/store/history.ts";
import { lockDataDirectory } from "../adapters/store/lock.ts";
import { databasePath } from "../adapters/store/paths.ts";
import { openStore } from "../adapters/store/store.ts";
import { hostInUrl } from "../domain/api/address.ts";
import { openBindProblem } from "../domain/config/auth-settings.ts";
import { formatProblem } from "../domain/config/problems.ts";
import type { Config } from "../domain/config/types.ts";
import { Refusal } from "../domain/errors.ts";
import type { ConfigFiles } from "../domain/ports/config.ts";
import { type Logger, silentLogger } from "../domain/ports/logger.ts";
import type { Dirs, Local } from "./local.ts";

export const local: Local = {
  async startDaemon({ logger, ...options }) {
    const config = loadConfig(options, logger);
    const host = options.host ?? config.server.host;
    const port = options.port ?? config.server.port;
    const closers: (() => void | Promise<void>)[] = [];
    const closeAll = async () => {
      for (const close of closers.reverse()) await close();
    };

    try {
      const holder = { pid: process.pid, startedAt: new Date().toISOString(), address: `${hostInUrl(host)}:${port}` };
      const lock = lockDataDirectory(options.dataDir, holder);
      closers.push(lock.release);
      const { ports, runOutput, github } = openPorts(options, databasePath(options.dataDir), logger);
      closers.push(ports.store.close, ports.history.close);
      ports.configFiles = keepingLogin(ports.configFiles, host);
      const { daemon, lifecycle } = createDaemon(ports, config);
      const settings = () => daemon.config().auth;
      const { access, listenOn } = createAccess({ dataDir: options.dataDir, env: process.env, logger, settings });

      // Both listen first, so that a daemon that cannot be reached has not touched any run.
      const { version } = manifest;
      const { history } = ports;
      const webDir = join(import.meta.dirname, "web");
      const server = await serveApi({ access, daemon, history, runOutput, logger, version, webDir, host, port });
      closers.push(server.close, listenOn(server));
      if (port === 0) lock.setAddress(new URL(server.url).host);
      if (config.webhooks) closers.push((await github.listenForWebhooks(config.webhooks)).close);
      lifecycle.recover();
      void removeLeftoverContainers({ dataDir: options.dataDir, env: process.env, logger });

      const stopped = lifecycle.stopped.then(async (runs) => {
        await closeAll();
        return { leftRunning: runs.map(({ id, pid }) => ({ runId: id, pid })) };
      });
      return { ...lifecycle, url: server.url, config, stopped };
    } catch (error) {
      await closeAll();
      throw error;
    }
  },

  async dryRun(dirs, workflowId) {
    const config = loadConfig(dirs, silentLogger);
    const stored = databasePath(dirs.dataDir);
    const { ports } = openPorts(dirs, existsSync(stored) ? stored : ":memory:", silentLogger);
    try {
      return await dryRunAlone(existsSync(stored) ? ports : withoutHistory(ports), config, workflowId);
    } finally {
      ports.history.close();
      ports.store.close();
    }
  },
};

function loadConfig({ configDir, dataDir }: Dirs, logger: Logger): Config {
  const loaded = configFiles(configDir, dataDir).load();
  for (const warning of loaded.warnings) logger.warn(formatProblem(warning));
  if (loaded.ok) return loaded.config;
  throw new Refusal("config_invalid", `The config in ${configDir} has errors.`, { errors: loaded.errors });
}

/** The listener stays on `host` until a restart, so no reload may take the login away from an open one. */
function keepingLogin(files: ConfigFiles, host: string): ConfigFiles {
  return {
    ...files,
    load() {
      const loaded = files.load();
      const problem = loaded.ok && openBindProblem(host, loaded.config.auth);
      if (!problem) return loaded;
      const message = `${problem} The address changes only with a restart.`;
      const errors = [{ file: "config.yaml", line: null, path: "auth.mode", message }];
      return { ok: false, errors, warnings: loaded.warnings };
    },
  };
}

function openPorts({ configDir, dataDir }: Dirs, database: string, logger: Logger) {
  const { env } = process;
  const clock = systemClock();
  const github = createGithub({ clock, logger, env });
  const openFiles = createFilesSources({ logger });
  const { runOutput, executor, ...shell } = createShell({
    dataDir,
    env,
    knownSecrets: github.credentials.known,
    logger,
  });
  const onKubernetes = kubernetesOnDemand({ dataDir, knownSecrets: github.credentials.known, logger });
  const inContainer = containersOnDemand({ dataDir, env, knownSecrets: github.credentials.known, logger });
  const ports: Ports = {
    ...shell,
    clock,
    logger,
    dataDir,
    executorFor(execute) {
      if (execute?.container) return inContainer(execute.container);
      return execute?.kubernetes ? onKubernetes(execute.kubernetes) : executor;
    },
    agents,
    checkouts: createCheckouts({ dataDir, env, logger }),
    store: openStore(database),
    history: openHistory(database),
    configFiles: configFiles(configDir, dataDir),
    openSource: (source, identities) =>
      source.type === "files" ? openFiles(source) : github.openSource(source, identities),
    credentials: github.credentials,
    quotas: github.quotas,
    deliver: createWebhookDelivery(env),
    randomSuffix: () => randomBytes(4).toString("hex"),
  };
  return { ports, runOutput, github };
}

/** With no database yet, there is no file for the history to read. */
function withoutHistory(ports: Ports): Ports {
  const none = { firings: async () => [], runs: async () => ({ runs: [], total: 0 }) };
  return { ...ports, history: { ...ports.history, ...none } };
}
