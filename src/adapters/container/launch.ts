import type { ContainerSettings } from "../../domain/config/types.ts";
import { MINUTE } from "../../domain/duration.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Exit, LaunchPlan } from "../../domain/ports/executor.ts";
import type { DataLayout } from "../shared/data-layout.ts";
import { TOO_LONG } from "../shared/launch-checks.ts";
import { codeOf, makePrivateDir } from "../shared/local-files.ts";
import { saveOpening } from "../shared/log-share.ts";
import type { RunSecrets } from "../shared/run-secrets.ts";
import { MAX_BACKLOG_BYTES } from "../shared/segment-script.ts";
import type { ContainerJob, Launch } from "./container-job.ts";
import { confinement, jobOptions } from "./create-arguments.ts";
import { type Engine, EngineError, type Image } from "./engine.ts";
import { prepareJob } from "./prepare-job.ts";
import { PROBE, SHELL, wrap } from "./wrapper.ts";

const PULL_TIMEOUT_MS = 30 * MINUTE;
/** Beside the wrapper, the engine's log only gets the shell's own complaints. */
const COMPLAINT_BYTES = 1024 * 1024;
/** The engine stores a time with each line. */
const ENGINE_LOG_FACTOR = 4;

/** The engine or a registry is in the way, which is not the item's fault. */
class Disruption extends Error {}

export class Launcher {
  /** By image id. */
  private readonly hasShell = new Map<string, boolean>();
  private readonly layout: DataLayout;
  private readonly secrets: RunSecrets;

  constructor(layout: DataLayout, secrets: RunSecrets) {
    this.layout = layout;
    this.secrets = secrets;
  }

  /** Within a turn. Records the job's launch or why there is none, unless it is aborted. */
  async launch(container: ContainerJob, settings: ContainerSettings, plan: LaunchPlan, signal: AbortSignal) {
    const { job } = container;
    makePrivateDir(container.dir);
    this.secrets.record(job, plan.secrets);
    const redactor = this.secrets.redactor(job.runId);
    try {
      const launch = await this.create(container, settings, plan, signal);
      if (container.record?.exit) return;
      saveOpening(this.layout, job, plan.heading && redactor.text(plan.heading));
      container.note({ launch: { ...launch, command: redactor.text(launch.command) } });
    } catch (error) {
      signal.throwIfAborted();
      const [text, endedAt] = [redactor.text(messageOf(error)), Date.now()];
      const exit: Exit =
        error instanceof Disruption
          ? { kind: "disrupted", reason: text, began: false, endedAt }
          : { kind: "not_started", problem: text, endedAt };
      return void container.note({ exit });
    }
    // `follow` tries again, and says what is in the way.
    await container.start().catch(() => {});
  }

  private async create(
    container: ContainerJob,
    settings: ContainerSettings,
    plan: LaunchPlan,
    signal: AbortSignal,
  ): Promise<Launch> {
    const { engine } = container;
    const image = await findImage(engine, settings, signal);
    try {
      // An earlier launch was cut off, so this never ran the job, and may hold tokens that have run out.
      if (container.record?.client) await engine.remove(container.name);
      const wrapped = await this.canWrap(container, settings, image);
      signal.throwIfAborted();

      const prepared = prepareJob(this.layout, container, settings, plan);
      const { Entrypoint, Cmd } = image.Config ?? {};
      const argv = [...(Entrypoint ?? []), ...(prepared.argv.length > 0 ? prepared.argv : (Cmd ?? []))];
      const [command] = argv;
      if (!command) throw new Error(`the image ${settings.image} has no command of its own; set execute.command`);
      if (!wrapped && (plan.stdin || prepared.hasPrograms)) {
        throw new Error(`agents and checkouts need ${SHELL}, dd, sleep, touch and wc in the image ${settings.image}`);
      }
      const logBytes = wrapped ? COMPLAINT_BYTES : Math.max(ENGINE_LOG_FACTOR * plan.maxLogBytes, MAX_BACKLOG_BYTES);
      const { options, variables } = jobOptions(settings, prepared, logBytes);
      const program = wrapped
        ? ["--entrypoint", SHELL, image.Id, ...wrap(argv, plan, prepared.hasPrograms)]
        : [image.Id, ...prepared.argv];
      await container.change(["create", ...confinement(container, settings), ...options, ...program], { variables });
      return { maxLogBytes: plan.maxLogBytes, wrapped, command };
    } catch (error) {
      if (codeOf(error) === "E2BIG") throw new Error(TOO_LONG);
      if (!(error instanceof EngineError)) throw error;
      const text = `${engine.name} could not create its container: ${error.message}`;
      throw error.exitCode === null ? new Disruption(text) : new Error(text);
    }
  }

  /** The probe has the job's name, so whatever removes the job's container removes a stray probe too. */
  private async canWrap(container: ContainerJob, settings: ContainerSettings, { Id }: Image): Promise<boolean> {
    const known = this.hasShell.get(Id);
    if (known !== undefined) return known;
    const options = [...confinement(container, settings), "--network", "none", "--entrypoint", SHELL];
    let found = true;
    try {
      await container.change(["run", ...options, Id, "-c", PROBE]);
    } catch (error) {
      // Podman gives 127 for other faults of the runtime too.
      const { exitCode, message } = error as EngineError;
      if (exitCode !== 127 || !(message.includes(SHELL) || message === "exit code 127")) throw error;
      found = false;
    }
    await container.engine.remove(container.name);
    this.hasShell.set(Id, found);
    return found;
  }
}

async function findImage(engine: Engine, { image, pull }: ContainerSettings, signal: AbortSignal): Promise<Image> {
  const failing = (what: string) => (error: unknown) => Promise.reject(new Disruption(`${what}: ${messageOf(error)}`));
  const look = () => engine.image(image, signal).catch(failing(`the container engine ${engine.name} is not available`));
  let found = await look();
  if (pull === "always" || (pull === "missing" && !found)) {
    await engine
      .call(["pull", "--quiet", image], { signal, timeoutMs: PULL_TIMEOUT_MS })
      .catch(failing(`the image ${image} could not be pulled`));
    found = await look();
  }
  if (found) return found;
  throw new Disruption(`the image ${image} is not on this machine, and \`pull\` is \`${pull}\`; pull or build it`);
}
