import { renameSync } from "node:fs";
import { join } from "node:path";
import type { ContainerSettings } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Executor, Job } from "../../domain/ports/executor.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import { DataLayout, FILES } from "../shared/data-layout.ts";
import { releaseJobFiles, renewSecret } from "../shared/job-files.ts";
import { jobReading } from "../shared/job-reading.ts";
import { removeTree, statOf } from "../shared/local-files.ts";
import { OutputPump } from "../shared/output-pump.ts";
import { RunSecrets } from "../shared/run-secrets.ts";
import { lastWriteAt, segmentsIn } from "../shared/segments.ts";
import { ContainerJob } from "./container-job.ts";
import { Engine } from "./engine.ts";
import { readStatus } from "./exits.ts";
import { Follower } from "./follower.ts";
import { Launcher } from "./launch.ts";
import { Leftovers } from "./leftovers.ts";
import { givenFileMode } from "./prepare-job.ts";

export interface ContainerDeps {
  dataDir: string;
  env: NodeJS.ProcessEnv;
  knownSecrets: () => string[];
  logger: Logger;
}

/** Runs each job in a container of its own, on Docker or Podman. */
export function createContainers(deps: ContainerDeps): (settings: ContainerSettings) => Executor {
  const layout = new DataLayout(deps.dataDir);
  const secrets = new RunSecrets(layout, deps.knownSecrets);
  const launcher = new Launcher(layout, secrets);
  const leftovers = new Leftovers(deps);
  const followers = new Map<string, Follower>();
  const warn = ({ runId }: Job, text: string) => deps.logger.warn(`Run ${runId}: ${text}`, { runId });

  async function remove(container: ContainerJob): Promise<void> {
    const { client, exit, removed } = container.record ?? {};
    if (removed || (!client && exit?.kind === "disrupted")) return;
    try {
      await container.engine.remove(container.name);
    } catch (error) {
      if (!client) return;
      warn(container.job, `its container could not be removed yet: ${messageOf(error)}`);
      leftovers.add(container.engine, container.name);
    }
    container.note({ removed: true });
  }

  return (settings) => {
    const containerOf = (job: Job) => new ContainerJob(new Engine(settings.engine, deps.env), layout, job);
    return {
      ...jobReading(layout, secrets),

      async launch(job, makePlan, signal) {
        const container = containerOf(job);
        const isDecided = () => Boolean(container.record?.launch ?? container.record?.exit);
        signal.throwIfAborted();
        const plan = isDecided() ? null : await makePlan();
        await container.inTurn(async () => {
          signal.throwIfAborted();
          if (plan && !isDecided()) await launcher.launch(container, settings, plan, signal);
        });
        const { startedAt, began, exit } = container.fence();
        const isRefused = !began && (exit?.kind === "not_started" || exit?.kind === "disrupted");
        return { pid: null, startedAt, ...(isRefused && { refused: true }) };
      },

      async follow(job, observer, signal) {
        const container = containerOf(job);
        const { dir: jobDir, spoolDir } = container;
        let { launch, exit } = container.fence();
        if (!launch) return exit!;
        const files = {
          jobDir,
          logDir: layout.logDir(job),
          raw: segmentsIn(spoolDir),
          maxLogBytes: launch.maxLogBytes,
        };
        const pump = new OutputPump({ ...files, redactor: secrets.liveRedactor(job.runId), observer, signal });
        if (!exit) {
          const follower = new Follower(container, launch, pump, observer, signal);
          followers.set(jobDir, follower);
          try {
            exit = await follower.untilExit();
          } finally {
            if (followers.get(jobDir) === follower) followers.delete(jobDir);
          }
          if (exit.kind === "not_started") exit.problem = secrets.redactor(job.runId).text(exit.problem);
          collectResult(container);
          // On a full disk the container can tell the same again.
          attempt(() => container.note({ exit }));
        }
        const hasGap = launch.wrapped && readStatus(container)?.lines.includes("gap");
        await pump.finish(hasGap ? "Some output was lost: the disk was full." : (container.record?.loss ?? null));
        return exit;
      },

      async stop(job, signal) {
        const container = containerOf(job);
        // A job that is followed runs, even if its folder was deleted.
        const { exit, stop } = followers.has(container.dir) ? (container.record ?? {}) : container.fence();
        if (exit) return;
        if (stop !== "SIGKILL") attempt(() => container.note({ stop: signal }));
        try {
          await container.inTurn(async () => {
            await container.signal(signal);
            if (container.record?.stop === signal) attempt(() => container.note({ sent: signal }));
          });
        } catch (error) {
          const problem = `${settings.engine} did not pass on the ${signal}: ${messageOf(error)}`;
          if (signal === "SIGKILL") throw new Error(problem);
          // The follower sends it once the engine is back.
          warn(job, problem);
        }
        followers.get(container.dir)?.expectEnd();
      },

      async lastOutputAt(job) {
        const { dir, record, spoolDir } = containerOf(job);
        // A job that cannot be heard is not idle.
        if (!record?.launch || (!record.launch.wrapped && followers.get(dir)?.isDeaf !== false)) return Date.now();
        return Math.min(Date.now(), Math.max(record.startedAt, lastWriteAt(spoolDir)));
      },

      renewSecret: async (job, secret) => renewSecret(layout, secrets, job, secret, givenFileMode(settings)),

      async release(job) {
        const container = containerOf(job);
        await container.inTurn(() => remove(container));
        for (const folder of [container.spoolDir, container.outDir]) await removeTree(folder);
        await releaseJobFiles(container.dir);
      },
    };
  };
}

/** Once the container has ended. Moving it follows no symlink, and what is no plain file is refused when it is read. */
function collectResult({ dir, outDir }: ContainerJob): void {
  const path = join(outDir, FILES.result);
  if (statOf(path)) renameSync(path, join(dir, FILES.result));
}

function attempt(note: () => unknown): void {
  try {
    note();
  } catch {
    // A full disk must not keep a job from being stopped, or from ending.
  }
}
