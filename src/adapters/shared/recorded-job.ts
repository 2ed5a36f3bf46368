import { join } from "node:path";
import type { Exit } from "../../domain/ports/executor.ts";
import { FILES } from "./data-layout.ts";
import { makePrivateDir, readIfPresent, replaceFile } from "./local-files.ts";

/** The folder of a job that a container engine or a cluster runs, with the daemon's record of it. */
export class RecordedJob<Facts extends { startedAt: number; launch?: object; exit?: Exit }> {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  get record(): Facts | undefined {
    return this.load(FILES.claim);
  }

  note(facts: Partial<Facts>): Facts {
    const record = { startedAt: Date.now(), ...this.record, ...facts } as Facts;
    this.save(FILES.claim, record);
    return record;
  }

  /** Gives the record; a job that has not been launched yet never will be. */
  fence(problem = "it was stopped before its launch"): Facts {
    const { record } = this;
    if (record?.launch || record?.exit) return record;
    return this.note({ exit: { kind: "not_started", problem, endedAt: Date.now() } } as Partial<Facts>);
  }

  protected load<Content>(name: string): Content | undefined {
    const text = readIfPresent(join(this.dir, name));
    return text === undefined ? undefined : (JSON.parse(text) as Content);
  }

  protected save(name: string, content: object): void {
    makePrivateDir(this.dir);
    replaceFile(join(this.dir, name), JSON.stringify(content));
  }
}
