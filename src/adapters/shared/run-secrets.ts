import { appendFileSync } from "node:fs";
import type { IssuedSecret } from "../../domain/ports/credentials.ts";
import type { Job } from "../../domain/ports/executor.ts";
import { parseJson } from "../../domain/worker/json-text.ts";
import { Redactor } from "../../domain/worker/redaction.ts";
import { type DataLayout, FILES } from "./data-layout.ts";
import { PRIVATE_FILE, readIfPresent } from "./local-files.ts";

interface Entry {
  step: string;
  secret: IssuedSecret;
}

/** The secrets given to a run's jobs. They are on disk until the run ends, so that a later daemon can redact them. */
export class RunSecrets {
  private additions = 0;
  private readonly layout: DataLayout;
  private readonly knownSecrets: () => string[];

  constructor(layout: DataLayout, knownSecrets: () => string[]) {
    this.layout = layout;
    this.knownSecrets = knownSecrets;
  }

  /** Must come before the job can see them. */
  record({ runId, step }: Job, secrets: IssuedSecret[]): void {
    if (secrets.length === 0) return;
    // The newline comes first, so that a write cut off by a full disk does not spoil the next.
    const lines = secrets.map((secret) => `\n${JSON.stringify({ step, secret } satisfies Entry)}`);
    appendFileSync(this.layout.runFile(runId, FILES.issued), lines.join(""), { mode: PRIVATE_FILE });
    this.additions += 1;
  }

  of(job: Job): IssuedSecret[] {
    const own = this.entries(job.runId).filter(({ step }) => step === job.step);
    return [...new Map(own.map(({ secret }) => [JSON.stringify(secret), secret])).values()];
  }

  /** Covers the daemon's own secrets and those of all the run's jobs: a hook may print what the worker left behind. */
  redactor(runId: string): Redactor {
    return new Redactor([...this.values(runId), ...this.knownSecrets()]);
  }

  /** Like `redactor`, for a running job: it learns of new secrets and forgets none, even if the file is deleted. */
  liveRedactor(runId: string): () => Redactor {
    const values = new Set(this.values(runId));
    let additions = this.additions;
    let built: { size: number; redactor: Redactor } | undefined;
    return () => {
      if (additions !== this.additions) for (const value of this.values(runId)) values.add(value);
      additions = this.additions;
      for (const value of this.knownSecrets()) values.add(value);
      if (built?.size !== values.size) built = { size: values.size, redactor: new Redactor(values) };
      return built.redactor;
    };
  }

  values(runId: string): string[] {
    return this.entries(runId).map(({ secret }) => secret.value);
  }

  private entries(runId: string): Entry[] {
    const lines = readIfPresent(this.layout.runFile(runId, FILES.issued))?.split("\n").slice(1) ?? [];
    return lines.map(parseJson).flatMap((line) => ("value" in line ? [line.value as Entry] : []));
  }
}
