import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { configFiles } from "../../src/adapters/config/config-files.ts";
import { formatProblem } from "../../src/domain/config/problems.ts";
import { scratchDir } from "../support/scratch.ts";

export const BASE = {
  "config.yaml": "",
  "identities.yaml": {
    identities: {
      bot: { type: "github_app", app_id: 1, installation_id: 2, private_key_env: "BOT_KEY" },
      me: { type: "github_token", token_env: "MY_TOKEN" },
    },
  },
  "sources.yaml": {
    sources: {
      app: {
        type: "github",
        owner: "acme",
        repository: "app",
        identity: "bot",
        vars: { branch: "main" },
        project: { number: 1, fields: { Status: "single_select", Due: "date" } },
      },
      lib: { type: "github", owner: "acme", repository: "lib", identity: "bot" },
      notes: { type: "files", path: "notes", fields: { effort: "number" } },
    },
  },
};

export const WORKFLOW = {
  id: "w",
  trigger: { type: "source", source: "app" },
  execute: { type: "shell", command: "work" },
};

/** Text and bytes are written as they are, `undefined` not at all, and anything else as YAML. */
export function writeDirectory(files) {
  const dir = scratchDir();
  for (const [file, content] of Object.entries(files)) {
    if (content === undefined) continue;
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(dir, file), isText ? content : stringify(content, { aliasDuplicateObjects: false }));
  }
  return dir;
}

export function loadDirectory(dir) {
  const loaded = configFiles(dir, "/data").load();
  return {
    dir,
    config: loaded.ok ? loaded.config : undefined,
    errors: loaded.ok ? [] : loaded.errors.map(formatProblem),
    warnings: loaded.warnings.map(formatProblem),
  };
}

export function load(files) {
  return loadDirectory(writeDirectory({ ...BASE, ...files }));
}

export const workflow = (keys) => ({ "workflows/w.yaml": { ...WORKFLOW, ...keys } });
export const execute = (keys) => workflow({ execute: { ...WORKFLOW.execute, ...keys } });
export const settings = (keys) => ({ "config.yaml": keys });
export const view = (keys) => ({
  "views/v.yaml": { id: "v", sources: ["app"], fields: [{ field: "title" }], ...keys },
});
export const where = (field, operator, value) => ({ field, operator, value });
