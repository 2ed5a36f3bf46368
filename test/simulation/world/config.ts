import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { configFiles } from "../../../src/adapters/config/config-files.ts";
import { formatProblem } from "../../../src/domain/config/problems.ts";
import type { LoadedConfig } from "../../../src/domain/config/types.ts";

export const DATA_DIR = "/simulated/data";

/** `config.yaml` and the workflow files, as a user would write them. The source `tracker` and its identity are given. */
export interface Setup {
  settings?: object;
  workflows: Record<string, object>;
}

const COMMON = {
  "identities.yaml": {
    identities: { bot: { type: "github_app", app_id: 1, installation_id: 1, private_key_env: "BOT_KEY" } },
  },
  "sources.yaml": { sources: { tracker: { type: "github", owner: "acme", repository: "app", identity: "bot" } } },
};

const loaded = new Map<string, LoadedConfig>();

/** Through the real loader, once for each setup. Each caller gets a copy, since the daemon caches by object. */
export function loadSetup(setup: Setup): LoadedConfig & { ok: true } {
  const key = JSON.stringify(setup);
  const result = loaded.get(key) ?? loadFromDisk(setup);
  loaded.set(key, result);
  if (!result.ok) throw new Error(result.errors.map(formatProblem).join("\n"));
  return structuredClone(result);
}

function loadFromDisk({ settings = {}, workflows }: Setup): LoadedConfig {
  const dir = mkdtempSync(join(tmpdir(), "adispatch-simulation-"));
  const write = (file: string, data: object) => writeFileSync(join(dir, file), JSON.stringify(data));
  try {
    mkdirSync(join(dir, "workflows"));
    for (const [file, data] of Object.entries({ ...COMMON, "config.yaml": settings })) write(file, data);
    for (const [id, workflow] of Object.entries(workflows)) {
      write(`workflows/${id}.yaml`, { id, execute: shell(id), ...workflow });
    }
    return configFiles(dir, DATA_DIR).load();
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/** A worker, an action or a condition. Its one argument tells the simulated machine which it is. */
export function shell(name: string, more: object = {}) {
  return { type: "shell", command: "sh", args: [name], ...more };
}

export const hasLabel = (value: string) => ({ field: "labels", operator: "contains", value });
export const onLabel = (label: string) => ({ trigger: { type: "source", source: "tracker" }, filter: hasLabel(label) });
export const onSchedule = (cron: string, more: object = {}) => ({ trigger: { type: "schedule", cron, ...more } });
export const BY_HAND = { trigger: { type: "manual" } };
export const comment = (message: string, more: object = {}) => ({ type: "source.comment", message, ...more });

export function relabel(from: string, to?: string) {
  return { type: "source.update", labels: { ...(to && { add: [to] }), remove: [from] } };
}
