import { parseDate } from "../../filter/dates.ts";
import { WRITABLE_FILE_FIELDS } from "../../filter/fields.ts";
import type { FieldType } from "../../filter/types.ts";
import type { FieldValue } from "../../item.ts";
import { didYouMean } from "../../suggest.ts";
import type { Place } from "../place.ts";
import type { WrittenUpdate } from "../schema/actions.ts";
import { FIELD_NAME } from "../schema/values.ts";
import type { ItemUpdate } from "../types.ts";
import type { WorkflowContext } from "./context.ts";
import { mapEntries, refuseEmpty } from "./values.ts";

const VALUE_RULES: Record<FieldType, { expected: string; holds(value: unknown): boolean }> = {
  string: {
    expected: "text (put a number in quotes)",
    holds: (value) => typeof value === "string" && value.trim() !== "",
  },
  number: { expected: "a number", holds: Number.isFinite },
  boolean: { expected: "true or false", holds: (value) => typeof value === "boolean" },
  date: {
    expected: "a date such as 2030-01-31",
    holds: (value) => typeof value === "string" && parseDate(value) !== null,
  },
  "string[]": {
    expected: "a list of texts",
    holds: (value) => Array.isArray(value) && value.every((entry) => ["string", "number"].includes(typeof entry)),
  },
  "object[]": { expected: "left alone", holds: () => false },
};

export function resolveItemUpdate(written: WrittenUpdate, at: Place, context: WorkflowContext): ItemUpdate {
  const add = (written.labels?.add ?? []).map((label) => label.trim());
  const remove = (written.labels?.remove ?? []).map((label) => label.trim());
  const added = new Set(add.map((label) => label.toLowerCase()));
  remove.forEach((label, index) => {
    if (added.has(label.toLowerCase())) at.key("labels", "remove", index).error(`"${label}" is also in \`add\`.`);
  });
  if (add.length + remove.length === 0 && !written.project && !written.fields) {
    at.error("changes nothing. Give it labels.add, labels.remove, project or fields.");
  }
  return {
    labels: { add, remove },
    project: resolveValues("project", written, at, context) as ItemUpdate["project"],
    fields: resolveValues("fields", written, at, context),
  };
}

function resolveValues(
  key: "project" | "fields",
  update: WrittenUpdate,
  updateAt: Place,
  context: WorkflowContext,
): Record<string, FieldValue> {
  const written = update[key];
  const at = updateAt.key(key);
  const [source] = context.scope.sources ?? [];
  if (!written || !source) return {};
  if (source.type !== (key === "project" ? "github" : "files")) {
    at.error(`does not apply to a ${source.type} source.`);
    return {};
  }
  const prefix = source.type === "github" ? "project." : "";
  const names =
    source.type === "github"
      ? Object.keys(source.project?.fields ?? {})
      : [...WRITABLE_FILE_FIELDS, ...Object.keys(source.fields)];
  const writable = new Map(names.map((name) => [name, context.fields?.get(prefix + name)?.type]));

  refuseEmpty(written, at);
  return mapEntries(written, at, FIELD_NAME, (value, here, name) => {
    const type = writable.get(name);
    if (!type) {
      const fix = didYouMean(
        name,
        names.filter((other) => other !== name),
      );
      here.error(
        `is not a field that can be written.${fix || " Every source of the workflow must declare it, with one type."}`,
      );
    } else if (value !== null && !VALUE_RULES[type].holds(value)) {
      here.error(`must be ${VALUE_RULES[type].expected}, or null to clear it.`);
    } else if (key === "project" && type === "date" && value !== null && String(value).length > "YYYY-MM-DD".length) {
      here.error("must be a date without a time, such as 2030-01-31.");
    }
    return Array.isArray(value) ? value.map((entry, index) => here.key(index).asText(entry)) : (value as FieldValue);
  });
}
