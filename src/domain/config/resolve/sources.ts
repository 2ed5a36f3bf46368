import { FILE_FIELDS, VIEW_FIELDS } from "../../filter/fields.ts";
import type { Place } from "../place.ts";
import { SourcesFile, type WrittenFilesSource, type WrittenGithubSource } from "../schema/sources.ts";
import { FIELD_NAME, ID, NAME } from "../schema/values.ts";
import type { FilesSourceConfig, GithubSourceConfig, Identity, SourceConfig } from "../types.ts";
import { validate } from "../validate.ts";
import { Catalog } from "./catalog.ts";
import { mapEntries, pathFrom, refuseEmpty, refuseRepeats } from "./values.ts";

export function resolveSources(root: Place, configDir: string, identities: Catalog<Identity>): Catalog<SourceConfig> {
  const at = root.key("sources");
  const sources = mapEntries(validate(SourcesFile, root).sources, at, ID, (written, here, id) => {
    const common = {
      id,
      vars: mapEntries(written.vars, here.key("vars"), NAME, (value, varAt) => varAt.asText(value)),
    };
    const source =
      written.type === "github"
        ? resolveGithub(common, written, here, identities)
        : resolveFiles(common, written, here, configDir);
    // With a declaration missing, every use of it would be reported as well.
    return ["vars", "fields", "project"].some((key) => here.key(key).damaged) ? null : source;
  });
  return new Catalog<SourceConfig>("source", root.document.file).addAll(sources, at);
}

/** The sources of a workflow or view. Empty when one of them is unknown or faulty. */
export function findSources(ids: string[], at: Place, catalog: Catalog<SourceConfig>): SourceConfig[] {
  refuseEmpty(ids, at);
  refuseRepeats(ids, (index) => at.key(index));
  const sources = ids.map((id, index) => catalog.find(id, at.key(index))).filter((source) => source !== null);
  if (new Set(sources.map(({ type }) => type)).size > 1) {
    at.error(`must all be of one type: ${sources.map(({ id, type }) => `"${id}" is ${type}`).join(", ")}.`);
    return [];
  }
  return sources.length === ids.length ? sources : [];
}

type Common = Pick<SourceConfig, "id" | "vars">;

function resolveGithub(
  common: Common,
  written: WrittenGithubSource,
  at: Place,
  identities: Catalog<Identity>,
): GithubSourceConfig {
  const { type, owner, repository, identity, project } = written;
  identities.find(identity, at.key("identity"));
  const source = { ...common, type, owner, repository, identity, project: null };
  if (!project) return source;

  if (project.identity) identities.find(project.identity, at.key("project", "identity"));
  const fieldsAt = at.key("project", "fields");
  const fields = mapEntries(project.fields, fieldsAt, FIELD_NAME, (kind) => kind);
  const names = Object.keys(fields);
  refuseEmpty(project.fields, fieldsAt);
  refuseRepeats(
    names.map((name) => name.toLowerCase()),
    (index) => fieldsAt.key(names[index] ?? ""),
  );
  return {
    ...source,
    project: { number: project.number, owner: project.owner ?? owner, identity: project.identity ?? null, fields },
  };
}

function resolveFiles(common: Common, written: WrittenFilesSource, at: Place, configDir: string): FilesSourceConfig {
  const closedWhen = written.closed_when ?? { status: ["done", "closed"] };
  return {
    ...common,
    type: written.type,
    path: pathFrom(configDir, written.path ?? "issues"),
    closedWhen: mapEntries(closedWhen, at.key("closed_when"), FIELD_NAME, (values, here) =>
      Array.isArray(values) ? values.map((value, index) => here.key(index).asText(value)) : [here.asText(values)],
    ),
    commentsHeading: written.comments_heading?.trim() ?? "## Log",
    fields: mapEntries(written.fields, at.key("fields"), NAME, (type, here, name) => {
      if (FILE_FIELDS.has(name) || VIEW_FIELDS.has(name))
        here.error("is a built-in field. Remove it, or choose another name.");
      return type;
    }),
    webUrl: written.web_url ?? null,
  };
}
