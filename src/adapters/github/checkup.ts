// Asks GitHub whether a source's settings will work. It changes nothing there.
import {
  checking,
  expectedLabels,
  fine,
  type Finding,
  problem,
  projectValues,
  type Right,
  rightsNeeded,
  warning,
  workflowsOn,
} from "../../domain/checkup.ts";
import type { Config, GithubSourceConfig, Workflow } from "../../domain/config/types.ts";
import { MINUTE } from "../../domain/duration.ts";
import { SourceError } from "../../domain/errors.ts";
import type { Clock } from "../../domain/ports/clock.ts";
import { didYouMean } from "../../domain/suggest.ts";
import type { Client } from "./client.ts";
import type { Clients } from "./clients.ts";
import { repositoryPath, sameName } from "./names.ts";
import { inputFor, type ProjectSettings, readBoard } from "./project-board.ts";
import { listReader } from "./readers.ts";

const MAX_SKEW_MS = 30_000;
const ACCESS_FIX =
  "Check the names in sources.yaml, the identity's key or token, and that it has been given this repository.";

export async function checkSource(
  source: GithubSourceConfig,
  config: Config,
  { clients, clock }: { clients: Clients; clock: Clock },
): Promise<Finding[]> {
  const subject = `source ${source.id}`;
  const repository = `${source.owner}/${source.repository}`;
  const clientOf = (id: string) => clients.get(id, config.identities);
  const workflows = workflowsOn(config, source.id);
  const rights = rightsNeeded(source, workflows);

  const findings: Finding[] = [];
  for (const id of new Set(rights.map(({ identity }) => identity))) {
    const own = rights.filter(({ identity }) => identity === id);
    const check = () => checkAccess(clientOf(id), source, own, clock);
    const found = await checking(`identity ${id}`, ACCESS_FIX, check);
    // Everything else would only fail for the same reason.
    if (id === source.identity && found[0]?.level === "problem" && found.length === 1) return found;
    findings.push(...found);
  }

  const labels = async () => {
    const read = listReader({ clock, reader: () => clientOf(source.identity) }, (rows: { name: string }[]) => rows);
    const present = (await read(`${repositoryPath(repository)}/labels`)).map(({ name }) => name);
    const missing = expectedLabels(workflows).filter((label) => !present.some((it) => sameName(it, label)));
    if (missing.length === 0) return [fine(subject, "It has the labels that the workflows expect.")];
    return missing.map((label) => {
      const message = `${repository} has no label "${label}".${didYouMean(label, present)}`;
      return warning(subject, message, "Create it under Issues > Labels, or correct the workflow.");
    });
  };
  findings.push(...(await checking(subject, ACCESS_FIX, labels)));

  const { project } = source;
  if (!project) return findings;
  const board = () => checkProject(subject, clientOf(project.identity ?? source.identity), project, workflows);
  return [...findings, ...(await checking(subject, "Check `project` in sources.yaml.", board))];
}

async function checkAccess(client: Client, source: GithubSourceConfig, rights: Right[], clock: Clock) {
  const subject = `identity ${client.identity.id}`;
  const repository = `${source.owner}/${source.repository}`;
  const { body, headers } = await client.request({ path: repositoryPath(repository) });
  const skewMs = Math.abs(Date.parse(headers.date ?? "") - clock.now());
  const time =
    skewMs > MAX_SKEW_MS
      ? warning(
          "clock",
          `It is about ${Math.round(skewMs / MINUTE)} min off GitHub's.`,
          "Turn on time synchronisation (NTP).",
        )
      : fine("clock", "It agrees with GitHub's.");
  const writes = rights.some(({ level }) => level === "write");

  if (!client.app) {
    const { permissions } = body as { permissions?: { push?: boolean } };
    const fix = "Give the token's user write access, or use another identity for the hooks.";
    if (writes && !permissions?.push) return [problem(subject, `It cannot write to ${repository}.`, fix), time];
    // GitHub tells the rights of the token's user, but not those of a fine-grained token.
    return [fine(subject, `It reads ${repository}${writes ? ", and its user may write there" : ""}.`), time];
  }

  // Anyone can read a public repository. Only a token for it shows that the App is installed there.
  if (writes) await client.app.revoke((await client.app.mint({ repositories: [source.repository] })).token);
  const granted = await client.app.permissions();
  const lacking = rights
    .filter(({ permission, level }) => ![level, "write"].includes(granted[permission] ?? ""))
    .map(({ permission, level }) => `${permission}: ${level}`);
  if (lacking.length === 0) return [fine(subject, `It has the permissions that it needs on ${repository}.`), time];
  const fix = "Add them under the App's Permissions, then accept the change on the installation's page.";
  return [problem(subject, `For ${repository} the App lacks ${[...new Set(lacking)].join(", ")}.`, fix), time];
}

async function checkProject(subject: string, client: Client, project: ProjectSettings, workflows: Workflow[]) {
  const board = await readBoard(client, project);
  const fix = "Change the board, or the name in the config.";
  const findings: Finding[] = [];
  for (const name of Object.keys(project.fields)) {
    const field = board.fieldFor(name);
    if (field instanceof SourceError) findings.push(problem(subject, field.message, fix));
    else {
      for (const [, value] of projectValues(workflows).filter(([of]) => of === name)) {
        findings.push(...(await checking(subject, fix, async () => (inputFor(field, value), []))));
      }
    }
  }
  return findings.length > 0
    ? findings
    : [fine(subject, `Project ${project.number} has the fields and values in use.`)];
}
