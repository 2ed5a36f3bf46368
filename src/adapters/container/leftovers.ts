import { join } from "node:path";
import { messageOf } from "../../domain/errors.ts";
import { LEFTOVER_CONTAINERS } from "../shared/data-layout.ts";
import { makePrivateDir, namesIn, removeFile, replaceFile } from "../shared/local-files.ts";
import { Engine } from "./engine.ts";
import type { ContainerDeps } from "./executor.ts";

const RETRY_MS = 30_000;

/** Containers of ended jobs that a dead engine could not remove. Each is an empty file, `<engine>.<container>`. */
export class Leftovers {
  private readonly dir: string;
  private isPlanned = false;
  private readonly deps: Omit<ContainerDeps, "knownSecrets">;

  constructor(deps: Omit<ContainerDeps, "knownSecrets">) {
    this.deps = deps;
    this.dir = join(deps.dataDir, LEFTOVER_CONTAINERS);
  }

  add(engine: Engine, container: string): void {
    makePrivateDir(this.dir);
    replaceFile(join(this.dir, `${engine.name}.${container}`), "");
    this.sweepLater();
  }

  async sweep(): Promise<void> {
    this.isPlanned = false;
    for (const file of namesIn(this.dir)) {
      const [, engine, container] = /^(docker|podman)\.(adispatch-.*)/.exec(file) ?? [];
      if (!container) continue;
      try {
        await new Engine(engine as Engine["name"], this.deps.env).remove(container);
        removeFile(join(this.dir, file));
      } catch (error) {
        this.deps.logger.debug(`The container ${container} still cannot be removed: ${messageOf(error)}`);
        this.sweepLater();
      }
    }
  }

  private sweepLater(): void {
    if (!this.isPlanned) setTimeout(() => void this.sweep(), RETRY_MS).unref();
    this.isPlanned = true;
  }
}
