import type { FieldInfo } from "../../filter/fields.ts";
import type { PlaceholderScope } from "../placeholders.ts";
import type { Action, ContainerSettings, Identity, SourceConfig } from "../types.ts";
import type { Catalog } from "./catalog.ts";
import type { Filters } from "./filters.ts";

/** What workflows and views can refer to. */
export interface Context {
  configDir: string;
  fileExists(path: string): boolean;
  /** `file` is as it was written. */
  readPrompt(file: string): { content: string } | { content: null; error: string };
  hasDailyBudget: boolean;
  actionRetry: Action["retry"];
  containerEngine: ContainerSettings["engine"];
  identities: Catalog<Identity>;
  sources: Catalog<SourceConfig>;
  filters: Filters;
}

/** `null` when the sources are faulty, so that field names cannot be checked. */
export type KnownFields = Map<string, FieldInfo> | null;

export interface WorkflowContext extends Context {
  scope: PlaceholderScope;
  fields: KnownFields;
  trustsAnyone: boolean;
  hasCheckout: boolean;
}
