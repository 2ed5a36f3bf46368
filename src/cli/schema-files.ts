// JSON Schemas for editors. They are kept in the config directory, where no install path or network is needed.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FilterFile } from "../domain/config/schema/filter.ts";
import { IdentitiesFile } from "../domain/config/schema/identities.ts";
import { SettingsFile } from "../domain/config/schema/settings.ts";
import { SourcesFile } from "../domain/config/schema/sources.ts";
import { ViewFile } from "../domain/config/schema/view.ts";
import { WorkflowFile } from "../domain/config/schema/workflow.ts";
import { jsonSchemaOf } from "../domain/config/validate.ts";

const SCHEMA_DIR = ".schemas";
/** The newest dialect that all common YAML editors know. */
const DIALECT = "http://json-schema.org/draft-07/schema#";

/** By the name of the file or folder that each is for. */
const SCHEMAS = {
  config: SettingsFile,
  identities: IdentitiesFile,
  sources: SourcesFile,
  filters: FilterFile,
  workflows: WorkflowFile,
  views: ViewFile,
};

/** The comment that points an editor to a config file's schema; "" for any other file. */
export function schemaComment(file: string): string {
  const [, name = "", inFolder] = /^(\w+)(\/[^/]+)?\.yaml$/.exec(file) ?? [];
  if (!Object.hasOwn(SCHEMAS, name)) return "";
  return `# yaml-language-server: $schema=${inFolder ? ".." : "."}/${SCHEMA_DIR}/${name}.json\n`;
}

/** Gives the folder. A file that is up to date is left alone. */
export function writeSchemas(configDir: string): string {
  const dir = join(configDir, SCHEMA_DIR);
  if (!existsSync(dir)) mkdirSync(dir);
  for (const [name, schema] of Object.entries(SCHEMAS)) {
    const file = join(dir, `${name}.json`);
    const text = `${JSON.stringify({ ...jsonSchemaOf(schema), $schema: DIALECT }, null, 2)}\n`;
    if (!existsSync(file) || readFileSync(file, "utf8") !== text) writeFileSync(file, text);
  }
  return dir;
}

export function hasSchemas(configDir: string): boolean {
  return existsSync(join(configDir, SCHEMA_DIR));
}
