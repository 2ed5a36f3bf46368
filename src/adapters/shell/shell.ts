import type { Executor } from "../../domain/ports/executor.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import type { RunFiles, RunOutput } from "../../domain/ports/run-files.ts";
import type { RunScript } from "../../domain/ports/scripts.ts";
import { DataLayout } from "../shared/data-layout.ts";
import { createRunFiles } from "../shared/run-files.ts";
import { createRunOutput } from "../shared/run-output.ts";
import { RunSecrets } from "../shared/run-secrets.ts";
import { baseEnvironment } from "./environment.ts";
import { createShellExecutor } from "./executor.ts";
import { type ProcessTable, procTable, psTable } from "./processes.ts";
import { createRunScript } from "./run-script.ts";

export interface ShellDeps {
  dataDir: string;
  env: NodeJS.ProcessEnv;
  knownSecrets: () => string[];
  logger: Logger;
}

export interface Platform {
  shell: string;
  table: ProcessTable;
}

const HOST: Platform = { shell: "/bin/sh", table: process.platform === "linux" ? procTable : psTable };

/** Runs workers and scripts as processes on this machine. */
export function createShell(
  { dataDir, env, knownSecrets, logger }: ShellDeps,
  platform = HOST,
): { executor: Executor; runFiles: RunFiles; runOutput: RunOutput; runScript: RunScript } {
  const layout = new DataLayout(dataDir);
  const secrets = new RunSecrets(layout, knownSecrets);
  const baseEnv = baseEnvironment(env);
  return {
    executor: createShellExecutor({ layout, secrets, baseEnv, logger, ...platform }),
    runFiles: createRunFiles(layout, secrets, baseEnv),
    runOutput: createRunOutput(layout, secrets),
    runScript: createRunScript(baseEnv, knownSecrets, platform.shell),
  };
}
