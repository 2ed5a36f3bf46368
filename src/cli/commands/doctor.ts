import { systemClock } from "../../adapters/clock/system-clock.ts";
import { configFiles } from "../../adapters/config/config-files.ts";
import { checkEngine } from "../../adapters/container/checkup.ts";
import { createFilesSources } from "../../adapters/files/files-source.ts";
import { createGithub } from "../../adapters/github/github.ts";
import {
  checking,
  enabledWorkflows,
  fine,
  type Finding,
  problem,
  sourcesInUse,
  warning,
} from "../../domain/checkup.ts";
import { formatProblem } from "../../domain/config/problems.ts";
import type { FilesSourceConfig } from "../../domain/config/types.ts";
import { silentLogger } from "../../domain/ports/logger.ts";
import { EXIT, type Context, type Exit } from "../context.ts";
import { checkMachine } from "../doctor/machine.ts";
import { checkPrograms } from "../doctor/programs.ts";
import { checkSecrets } from "../doctor/secrets.ts";
import { bad, doubtful, good, print, report, tell } from "../output.ts";
import { counted } from "../words.ts";

const PAINT = { ok: good, warning: doubtful, problem: bad };

export async function doctor(context: Context & { envFile?: string }): Exit {
  if (context.envFile) process.loadEnvFile(context.envFile);
  const findings = new Map<string, Finding>();
  for await (const found of examine(context)) {
    for (const finding of found) {
      const key = JSON.stringify(finding);
      if (!findings.has(key) && !context.json) printFinding(finding);
      findings.set(key, finding);
    }
  }
  const all = [...findings.values()];
  const count = (level: string) => all.filter((it) => it.level === level).length;
  const [problems, warnings] = [count("problem"), count("warning")];
  report(context, { ok: problems === 0, findings: all }, () =>
    print("", `${counted(problems, "problem")}, ${counted(warnings, "warning")}.`),
  );
  return problems === 0 ? EXIT.ok : EXIT.failed;
}

async function* examine({ configDir, dataDir }: Context): AsyncGenerator<Finding[]> {
  const loaded = configFiles(configDir, dataDir).load();
  yield loaded.warnings.map((it) => warning("config", formatProblem(it), "Edit the file, unless it is meant so."));
  if (!loaded.ok) {
    return yield loaded.errors.map((it) => problem("config", formatProblem(it), "Correct it, and run doctor again."));
  }
  const { config } = loaded;
  const { env } = process;
  const github = createGithub({ clock: systemClock(), logger: silentLogger, env });
  const waitingFor = (what: string) => process.stderr.isTTY && tell(`Checking ${what}…`);

  yield [fine("config", `${configDir} is valid.`)];
  yield checkMachine(config, dataDir);
  waitingFor("commands and logins");
  yield checkPrograms(config, env);
  waitingFor("secrets");
  yield checkSecrets(config, github.credentials);
  for (const { id, execute } of enabledWorkflows(config)) {
    if (execute.type !== "shell") waitingFor(`where ${id} runs`);
    if (execute.container) yield checkEngine(execute.container, env);
    if (execute.kubernetes)
      yield (await import("../../adapters/kubernetes/checkup.ts")).checkCluster(execute.kubernetes);
  }
  for (const source of sourcesInUse(config)) {
    waitingFor(`source ${source.id}`);
    yield source.type === "files" ? checkFolder(source) : github.checkSource(source, config);
  }
}

function checkFolder(settings: FilesSourceConfig): Promise<Finding[]> {
  const subject = `source ${settings.id}`;
  return checking(subject, "Create the folder, or correct `path` in sources.yaml.", async () => {
    const source = createFilesSources({ logger: silentLogger })(settings);
    const items = await source.list({ state: "all", labels: [] });
    const faults = source.warnings().map((text) => warning(subject, text, "Edit the file."));
    return [fine(subject, `${settings.path} has ${counted(items.length, "item")}.`), ...faults];
  });
}

function printFinding(finding: Finding): void {
  const { level, subject, message } = finding;
  print(
    PAINT[level](`${level.padEnd(7)}  ${subject}: ${message}`),
    ...("fix" in finding ? [`         Fix: ${finding.fix}`] : []),
  );
}
