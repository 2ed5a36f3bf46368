import { existsSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { createLoginLink, LINK_MINUTES } from "../../adapters/auth/login-links.ts";
import { createLogger } from "../../adapters/log/logger.ts";
import type { Config } from "../../domain/config/types.ts";
import { messageOf, Refusal } from "../../domain/errors.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import { noteAddress } from "../address.ts";
import { commandLine, shortPath } from "../command-line.ts";
import { EXIT, type Context, type Exit } from "../context.ts";
import { failureLines } from "../failure.ts";
import type { StartedDaemon } from "../local.ts";
import { tell } from "../output.ts";
import { writeSample } from "../sample.ts";
import { hasSchemas, writeSchemas } from "../schema-files.ts";
import { obeySignals } from "../signals.ts";

/** Starting again will not help with these, and the exit code tells a service manager so. */
const LASTING = [
  "config_invalid",
  "bind_not_allowed",
  "data_dir_locked",
  "schema_too_new",
  "database_unreadable",
  "data_dir_unusable",
  "migration_failed",
];

/** Long enough for recovery and the first runs to go ahead of what can wait. */
const SETTLED_MS = 1000;

interface Options extends Context {
  host?: string;
  port?: number;
  sample?: boolean;
  drainTimeout: number;
  cancelTimeout: number;
}

export async function start(options: Options): Exit {
  const logger = createLogger(process.stderr, process.env);
  try {
    const starting = startDaemon(options, logger);
    obeySignals(starting, { drainTimeoutMs: options.drainTimeout, cancelTimeoutMs: options.cancelTimeout }, logger);
    await superviseUntilStopped(await starting, options, logger);
  } catch (error) {
    const fields = error instanceof Refusal ? { code: error.code } : { error };
    for (const line of failureLines(error)) logger.error(line, fields);
    if (!existsSync(options.configDir)) logger.info(`To write a sample project, run: ${commandLine(options, "init")}`);
    return error instanceof Refusal && LASTING.includes(error.code) ? EXIT.cannotStart : EXIT.failed;
  }
}

async function startDaemon(options: Options, logger: Logger): Promise<StartedDaemon> {
  const { configDir, dataDir, host, port } = options;
  if (options.sample && !existsSync(configDir)) {
    writeSample(configDir);
    logger.info(`Wrote a sample project to ${shortPath(configDir)}.`, { configDir });
  }
  return (await options.loadLocal()).startDaemon({ configDir, dataDir, host, port, logger });
}

async function superviseUntilStopped(daemon: StartedDaemon, context: Context, logger: Logger): Promise<void> {
  let withdrawNote = () => {};
  try {
    withdrawNote = noteAddress(context.dataDir, daemon.url);
  } catch (error) {
    logger.warn(`Could not note the address, so other commands may need --url: ${messageOf(error)}`);
  }
  announce(daemon, context, logger);
  setTimeout(keepHeapSmall, SETTLED_MS);
  if (hasSchemas(context.configDir)) setTimeout(refreshSchemas, SETTLED_MS, context, logger);

  const { leftRunning } = await daemon.stopped.finally(withdrawNote);
  for (const { runId, pid } of leftRunning) {
    logger.info(`Left ${runId} running${pid === null ? "" : ` (pid ${pid})`}.`, { runId, pid });
  }
  logger.info("Stopped.");
}

/**
 * Under load, V8's young generation would double the daemon's memory and make nothing faster. Not at the start, because
 * V8 turns down the bytecode of Node's own modules once a flag has changed.
 */
function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}

/** After an upgrade, editors should know the new keys. */
function refreshSchemas({ configDir }: Context, logger: Logger): void {
  try {
    writeSchemas(configDir);
  } catch (error) {
    logger.info(`Could not update the editors' schemas (${messageOf(error)}). Run: adispatch config schemas`);
  }
}

function announce({ url, config }: StartedDaemon, context: Context, logger: Logger): void {
  const linkCommand = config.auth.mode === "token" ? [["auth", "link"]] : [];
  const next = [...suggestions(config), ...linkCommand].map((args) => commandLine(context, ...args));
  logger.info(`adispatchd is listening on ${url}`, { url, pid: process.pid, next });
  if (!process.stderr.isTTY) return;
  if (config.auth.mode === "token") offerLoginLink(url, context);
  tell("", "Try these in another terminal:", ...next.map((line) => `  ${line}`), "", "Ctrl-C stops the daemon.", "");
}

/** Past the logger and only to a terminal, since logs get stored and shared. */
function offerLoginLink(url: string, { dataDir }: Context): void {
  try {
    const link = createLoginLink(dataDir, url).url;
    tell("", `Open the web UI. This link logs you in once, within ${LINK_MINUTES} minutes:`, `  ${link}`);
  } catch (error) {
    tell("", `Could not make a login link: ${messageOf(error)}`);
  }
}

function suggestions({ workflows, views }: Config): string[][] {
  const view = Object.keys(views)[0];
  const manual = Object.values(workflows).find(
    ({ enabled, trigger, parameters }) =>
      enabled &&
      trigger.type === "manual" &&
      Object.values(parameters).every((it) => !it.required || it.default !== null),
  );
  return [
    ["status"],
    ["runs"],
    view ? ["view", view] : ["workflows"],
    ...(manual ? [["run", manual.id, "--follow"]] : []),
  ];
}
