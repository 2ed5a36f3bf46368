// Reloading the config and overriding parts of it.
import { isDeepStrictEqual } from "node:util";
import type * as Api from "../../domain/api/replies.ts";
import type { Config } from "../../domain/config/types.ts";
import { Refusal } from "../../domain/errors.ts";
import type { Scalar } from "../../domain/item.ts";
import { type Override, overridesOf, survivesReload, withOverride, WORKFLOW_SETTINGS } from "../../domain/overrides.ts";
import type { WorkflowOverridePatch } from "../../domain/ports/daemon.ts";
import { SYSTEM } from "../addresses.ts";
import type { Core } from "../core.ts";
import { committed } from "./commit.ts";

const KINDS = ["workflows", "sources", "identities", "views"] as const;
const SECTIONS = ["server", "auth", "webhooks", "scheduler", "workspace", "retention", "notifications"] as const;

/** All or nothing: with any error, the daemon goes on as it was. */
export async function reloadConfig(core: Core): Promise<Api.Reloaded> {
  const loaded = core.configFiles.load();
  if (!loaded.ok) {
    const message = `The config has ${loaded.errors.length} error(s), so the daemon keeps the one that it has.`;
    throw new Refusal("config_invalid", message, { errors: loaded.errors });
  }
  const before = core.config;
  const { config } = loaded;
  const dropped = core.system.overrides.filter((override) => !survivesReload(override, config));
  const overrides = core.system.overrides.filter((override) => !dropped.includes(override));
  core.config = config;
  core.host.send(SYSTEM, { type: "config.loaded", hash: config.hash, overrides });

  const reloaded: Api.Reloaded = {
    ok: true,
    version: core.system.configVersion,
    hash: config.hash,
    changed: config.hash !== before.hash,
    diff: diffOf(before, config),
    resetOverrides: dropped.map(pathOf),
    warnings: [...loaded.warnings, ...restartWarnings(before, config)],
  };
  await committed(core);
  core.logger.info(`Config version ${reloaded.version} is loaded.`, { version: reloaded.version, hash: config.hash });
  core.feed.publish({ type: "config.reloaded", payload: reloaded });
  return reloaded;
}

/** `workflowId: null` is the global limit. */
export async function override(core: Core, workflowId: string | null, patch: WorkflowOverridePatch): Promise<void> {
  const overrides = WORKFLOW_SETTINGS.reduce((current, setting) => {
    const value: Scalar | null | undefined = patch[setting];
    return value === undefined ? current : withOverride(current, core.config, { workflowId, setting }, value);
  }, core.system.overrides);
  core.host.send(SYSTEM, { type: "overrides.changed", overrides });
  await committed(core);
  core.feed.publish({ type: "overrides.changed", payload: describeOverrides(core) });
}

export function describeOverrides({ system: { overrides, gate } }: Core): Api.Overrides {
  const workflowIds = new Set(overrides.flatMap(({ workflowId }) => workflowId ?? []));
  return {
    global: { ...overridesOf(overrides, null), ...(gate === "paused" && { paused: true }) },
    workflows: Object.fromEntries([...workflowIds].map((id) => [id, overridesOf(overrides, id)])),
  };
}

function pathOf({ workflowId, setting }: Override): string {
  return workflowId === null ? `global.${setting}` : `workflows.${workflowId}.${setting}`;
}

function diffOf(before: Config, after: Config): Api.Reloaded["diff"] {
  const sectionsOf = (config: Config) => Object.fromEntries(SECTIONS.map((name) => [name, config[name]]));
  return {
    ...Object.fromEntries(KINDS.map((kind) => [kind, changesOf(before[kind], after[kind])])),
    settings: changesOf(sectionsOf(before), sectionsOf(after)),
  };
}

function changesOf(before: Record<string, unknown>, after: Record<string, unknown>): Api.Changes {
  const ids = Object.keys(after);
  return {
    added: ids.filter((id) => !Object.hasOwn(before, id)),
    removed: Object.keys(before).filter((id) => !Object.hasOwn(after, id)),
    changed: ids.filter((id) => Object.hasOwn(before, id) && !isDeepStrictEqual(before[id], after[id])),
  };
}

function restartWarnings(before: Config, after: Config): Api.Reloaded["warnings"] {
  const listeners = ({ server: { host, port }, webhooks }: Config) => ({ server: { host, port }, webhooks });
  return changesOf(listeners(before), listeners(after)).changed.map((path) => ({
    file: "config.yaml",
    line: null,
    path,
    message: "A change of a listener takes effect only when the daemon is restarted.",
  }));
}
