import type { GithubSourceConfig, Identity } from "../../domain/config/types.ts";
import { SourceError } from "../../domain/errors.ts";
import { type Item, labelsOf, type ListQuery } from "../../domain/item.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import type { Source } from "../../domain/ports/source.ts";
import { createActivity } from "./activity.ts";
import { createBlockers } from "./blockers.ts";
import type { Clients } from "./clients.ts";
import { createComments } from "./comments.ts";
import { createCostlyFields } from "./costly-fields.ts";
import type { Cue } from "./cues.ts";
import { changesIn, eventReader } from "./events.ts";
import { orNull } from "./failures.ts";
import { createForge } from "./forge.ts";
import { address, nativeOf, type RawIssue, toItem } from "./issue.ts";
import { writeLabels } from "./labels.ts";
import { linkFields } from "./links.ts";
import { createListingMemory } from "./listing-memory.ts";
import { repositoryPath, sameName } from "./names.ts";
import { createProject } from "./project.ts";
import { createPullRequests } from "./pull-requests.ts";
import { listReader, objectReader } from "./readers.ts";
import { refLister } from "./refs.ts";
import type { Repository } from "./repository.ts";
import { createStandings } from "./standings.ts";
import { createTrustFacts } from "./trust-facts.ts";

export interface GithubSource extends Source {
  /** Forgets what the cue puts in doubt, and tells the watchers. */
  take(cue: Cue): void;
}

export function createSource(
  config: GithubSourceConfig,
  identities: Record<string, Identity>,
  { clock, clients }: { clock: Clock; clients: Clients },
): GithubSource {
  const name = `${config.owner}/${config.repository}`;
  const memory = createListingMemory(clock);
  const repository: Repository = {
    config,
    name,
    path: repositoryPath(name),
    clock,
    memory,
    reader: () => repository.clientOf(null),
    clientOf: (identity) => clients.get(identity ?? config.identity, identities),
    issuePath(itemId) {
      if (/^[1-9]\d*$/.test(itemId)) return `${repository.path}/issues/${itemId}`;
      throw new SourceError("not_found", `"${itemId}" is not the number of an issue or pull request.`);
    },
  };
  const itemOf = (raw: RawIssue) => toItem(raw, config);
  const readItem = objectReader(repository, itemOf);
  const readItems = listReader(repository, (rows: RawIssue[]) => rows.map(itemOf));
  const readEvents = eventReader(repository);
  const blockers = createBlockers(repository);
  const pulls = createPullRequests(repository);
  const project = config.project && createProject(repository, config.project);
  const personOf = createStandings(repository, Object.keys(identities));
  const trust = createTrustFacts(repository, { personOf, readEvents, pulls });
  const { activity, withHead } = createActivity(repository, personOf, pulls.readPull);
  const watchers = new Set<Parameters<Source["watch"]>[0]>();

  const costly = createCostlyFields({
    pull_request: { fields: ["head_sha", "base_ref"], read: pulls.headFields },
    checks: { fields: ["checks"], read: pulls.checkFields },
    dependencies: {
      fields: ["dependencies.blocked_by_total", "dependencies.blocked_by_open", "dependencies.blocked"],
      read: blockers.fieldsOf,
      whenUnknown: { "dependencies.status": "unknown" },
    },
    links: {
      fields: ["linked_branches", "closing_prs", "work_branch", "work_pr", "work_pr_url"],
      read: (item, options) => linkFields(repository, item, options),
    },
    project: {
      fields: Object.keys(config.project?.fields ?? {}).map((field) => `project.${field}`),
      read: project?.fieldsOf ?? (async () => ({})),
    },
  });

  function itemsAffectedBy(cue: Cue): string[] | "all" {
    if (cue.about === "installation") return "all";
    if (cue.about === "board") return project ? "all" : [];
    const isOurs = sameName(cue.repository, name);
    if (cue.about === "repository") return isOurs ? "all" : [];
    if (cue.about === "commit") {
      if (isOurs) memory.forget(cue.sha);
      return isOurs ? [...new Set([...cue.pullRequests, ...pulls.withHead(cue.sha), ...withHead(cue.sha)])] : [];
    }
    const subject = address(cue.repository, cue.number);
    const own = isOurs ? [String(cue.number)] : [];
    const dependents = cue.mattersToDependents ? blockers.dependentsOf(subject) : [];
    if (isOurs || dependents.length > 0) memory.forget(subject);
    for (const itemId of dependents) memory.forget(address(name, itemId));
    own.forEach(blockers.distrust);
    return [...own, ...dependents];
  }

  return {
    ...createComments(repository),
    forge: createForge(repository, pulls, activity),
    resolve: costly.resolve,
    listRefs: refLister(repository),
    trustFacts: trust,
    warnings: () => [],

    async list(query, options) {
      const search = searchOf(query);
      const rows = await readItems(`${repository.path}/issues?${search}`, options);
      // An item comes twice when others shift the pages while they are being read.
      const items = [...new Map(rows.map((item) => [item.id, item])).values()].filter(carriesUnsearchable(query));
      memory.listed(search, items);
      blockers.listed();
      costly.listed();
      return items;
    },

    get: (itemId, options) => orNull(Promise.try(() => readItem(repository.issuePath(itemId), options))),

    changesSince: async (itemId, since, options) => changesIn(await readEvents(itemId, options), Date.parse(since)),

    async update(itemId, update, options) {
      const client = repository.clientOf(options.identity);
      const path = repository.issuePath(itemId);
      // As the writer, so that a writer without access fails even when there is nothing to change.
      const readAsWriter = objectReader({ clock, reader: () => client }, itemOf);
      const read = () => readAsWriter(path, { signal: options.signal, urgent: true });

      const before = await read();
      try {
        const labels = await writeLabels(client, path, labelsOf(before), update.labels, options);
        const writesProject = project && Object.keys(update.project).length > 0;
        const projectFields = writesProject ? await project.write(before, update.project, options) : {};
        const changes = labels.labelsAdded.length + labels.labelsRemoved.length + Object.keys(projectFields).length;
        const effect = { ...labels, ...(writesProject && { projectFields }), unchanged: changes === 0 };
        return { item: changes === 0 ? before : await read(), effect };
      } finally {
        memory.forget(nativeOf(before).address);
      }
    },

    watch(onChange) {
      watchers.add(onChange);
      return () => void watchers.delete(onChange);
    },

    take(cue) {
      const affected = itemsAffectedBy(cue);
      if (affected === "all" || affected.length > 0) for (const watcher of watchers) watcher(affected);
    },
  };
}

/** Oldest first, so that a new item changes only the last page and an edit moves nothing. */
function searchOf({ state, labels }: ListQuery): string {
  const names = labels.filter((label) => !label.includes(",")).sort();
  const byLabel = names.length > 0 ? `&labels=${names.map(encodeURIComponent).join(",")}` : "";
  return `state=${state}${byLabel}&sort=created&direction=asc`;
}

/** GitHub's label search has no way to escape a comma. */
function carriesUnsearchable({ labels }: ListQuery): (item: Item) => boolean {
  const names = labels.filter((label) => label.includes(","));
  return (item) => names.every((name) => labelsOf(item).some((label) => sameName(label, name)));
}
