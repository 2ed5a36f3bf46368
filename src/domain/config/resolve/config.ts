import { parse } from "node:path";
import { type ConfigDocument, Place } from "../place.ts";
import { type Findings, sortProblems } from "../problems.ts";
import { FilterFile } from "../schema/filter.ts";
import { SettingsFile } from "../schema/settings.ts";
import { ViewFile } from "../schema/view.ts";
import { WorkflowFile } from "../schema/workflow.ts";
import type { LoadedConfig } from "../types.ts";
import { validate } from "../validate.ts";
import { byId } from "./catalog.ts";
import type { Context } from "./context.ts";
import { Filters } from "./filters.ts";
import { resolveIdentities } from "./identities.ts";
import { resolveActionRetry, resolveSettings } from "./settings.ts";
import { resolveSources } from "./sources.ts";
import { resolveView } from "./view.ts";
import { resolveWorkflow } from "./workflow.ts";

/** A config directory after parsing. A top-level file that is absent is an empty document. */
export interface ParsedDirectory extends Record<"filters" | "workflows" | "views", ConfigDocument[]> {
  config: ConfigDocument;
  identities: ConfigDocument;
  sources: ConfigDocument;
  configDir: string;
  dataDir: string;
  /** Of everything that has been read so far, prompts included. */
  hash(): string;
  fileExists: Context["fileExists"];
  readPrompt: Context["readPrompt"];
}

/** `findings` holds what reading and parsing have found so far. */
export function resolveConfig(directory: ParsedDirectory, findings: Findings): LoadedConfig {
  const { configDir, dataDir, fileExists, readPrompt } = directory;
  const rootOf = (document: ConfigDocument) => new Place(document, findings);

  const settingsAt = rootOf(directory.config);
  const writtenSettings = validate(SettingsFile, settingsAt);
  const settings = resolveSettings(writtenSettings, settingsAt, configDir, dataDir);
  const identities = resolveIdentities(rootOf(directory.identities), configDir);
  const sources = resolveSources(rootOf(directory.sources), configDir, identities);
  const filters = defineFilters(directory.filters.map(rootOf));
  const actionRetry = resolveActionRetry(writtenSettings.lifecycle?.action_retry);
  const hasDailyBudget = settings.budget.perDayUsd !== null;
  const context: Context = {
    configDir,
    fileExists,
    readPrompt,
    hasDailyBudget,
    actionRetry,
    containerEngine: writtenSettings.container?.engine ?? "docker",
    identities,
    sources,
    filters,
  };

  const workflowIds = new Map<string, string>();
  const workflows = directory.workflows.map(rootOf).map((at) => {
    const written = validate(WorkflowFile, at);
    claimId(written.id, at, workflowIds);
    compareWithFileName(written.id, at);
    return resolveWorkflow(written, at, context);
  });
  const viewIds = new Map<string, string>();
  const views = directory.views.map(rootOf).map((at) => {
    const written = validate(ViewFile, at);
    claimId(written.id, at, viewIds);
    return resolveView(written, at, context);
  });
  filters.checkUnused();

  const warnings = sortProblems(findings.warnings);
  if (findings.errors.length > 0) return { ok: false, errors: sortProblems(findings.errors), warnings };
  const config = {
    configDir,
    hash: directory.hash(),
    ...settings,
    identities: byId(identities.values()),
    sources: byId(sources.values()),
    workflows: byId(workflows),
    views: byId(views),
  };
  return { ok: true, config, warnings };
}

function defineFilters(roots: Place[]): Filters {
  const filters = new Filters();
  const ids = new Map<string, string>();
  for (const root of roots) {
    const { id, filter } = validate(FilterFile, root);
    claimId(id, root, ids);
    compareWithFileName(id, root);
    if (id === undefined) filters.named.markIncomplete();
    else filters.named.add(id, filter === undefined ? null : { written: filter, root, used: false });
  }
  return filters;
}

function claimId(id: string | undefined, root: Place, fileById: Map<string, string>): void {
  if (id === undefined) return;
  if (fileById.has(id)) root.key("id").error(`"${id}" is already the id of ${fileById.get(id)}.`);
  else fileById.set(id, root.document.file);
}

function compareWithFileName(id: string | undefined, root: Place): void {
  if (id !== undefined && id !== parse(root.document.file).name) {
    root.key("id").warn(`"${id}" differs from the file's name. The id is what counts.`);
  }
}
