import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../domain/errors.ts";
import { commandLine, shortPath } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { type GithubFlags, githubProject } from "../github-project.ts";
import { print } from "../output.ts";
import { writeProject, writeSample } from "../sample.ts";

export async function init(context: Context & GithubFlags & { port?: number }): Exit {
  const { configDir, port } = context;
  const dir = shortPath(configDir);
  const project = githubProject(context);
  const start = commandLine(context, "start");
  const keptLines = ({ kept }: { kept: string[] }) => kept.map((file) => `Kept your own ${file}.`);

  // Adding our workflows to someone's own project would make them run there.
  if (["config.yaml", "config.yml"].some((file) => existsSync(join(configDir, file)))) {
    const message = `${dir} already holds a configuration, so nothing was written.`;
    if (project) throw new Refusal("exists", `${message} Choose another directory with --config-dir.`);
    return print(message, `Start it with: ${start}`);
  }
  if (!project) {
    const kept = keptLines(writeSample(configDir, port));
    return print(`Wrote a sample project to ${dir}.`, ...kept, `Start it with: ${start}`);
  }

  const kept = keptLines(writeProject(configDir, project.files, port));
  const steps = [
    ...project.steps,
    `Start the daemon: ${start}`,
    "Give an issue the label `agent-code` for a pull request, or `agent-triage` to have it assessed first.",
  ];
  print(
    `Wrote the workflows triage, coder, reviewer and nightly (disabled) to ${dir}.`,
    ...kept,
    "",
    ...steps.map((step, index) => `${index + 1}. ${step}`),
  );
}
