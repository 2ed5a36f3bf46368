import type { Activity } from "../../domain/ports/forge.ts";
import type { CallOptions } from "../../domain/ports/source.ts";
import { segment } from "./names.ts";
import { listReader } from "./readers.ts";
import type { Repository } from "./repository.ts";

/** A check that was cancelled, or that waits for a person, has found nothing to fix. */
const FAILED = new Set(["failure", "timed_out", "error"]);
const MAX_OUTPUT_LENGTH = 8_000;

interface RawCheckRun {
  name: string;
  conclusion: string | null;
  completed_at: string | null;
  html_url: string | null;
  details_url: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
}

interface RawStatus {
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
  updated_at: string;
}

/** All that has failed on a commit so far, as one entry. */
export function failedChecksReader(repository: Repository) {
  const readRuns = listReader(repository, (page: { check_runs: RawCheckRun[] }) =>
    page.check_runs.map(({ name, conclusion, completed_at, html_url, details_url, output }) =>
      FAILED.has(conclusion ?? "")
        ? toFailure(name, completed_at, html_url ?? details_url, [output.title, output.summary, output.text])
        : null,
    ),
  );
  const readStatuses = listReader(repository, (page: { statuses: RawStatus[] }) =>
    page.statuses.map(({ context, state, updated_at, target_url, description }) =>
      FAILED.has(state) ? toFailure(context, updated_at, target_url, [description]) : null,
    ),
  );

  return async (sha: string, pullUrl: string, options?: CallOptions): Promise<Activity[]> => {
    const commit = `${repository.path}/commits/${segment(sha)}`;
    const all = await Promise.all([
      readRuns(`${commit}/check-runs`, options),
      readStatuses(`${commit}/status`, options),
    ]);
    const failures = all
      .flat()
      .filter((failure) => failure !== null)
      .sort((a, b) => a.at - b.at);
    const [first] = failures;
    if (!first) return [];
    const text = failures.map((failure) => failure.text).join("\n\n");
    return [{ id: `check:${sha}`, kind: "check_failure", at: first.at, by: null, text, url: first.url ?? pullUrl }];
  };
}

function toFailure(name: string, at: string | null, url: string | null, output: (string | null)[]) {
  const said = output.filter(Boolean).join("\n");
  const half = MAX_OUTPUT_LENGTH / 2;
  const kept = said.length > MAX_OUTPUT_LENGTH ? `${said.slice(0, half)}\n[…]\n${said.slice(-half)}` : said;
  return {
    at: Date.parse(at ?? "") || 0,
    url,
    text: [`Check "${name}" failed.`, url, kept].filter(Boolean).join("\n"),
  };
}
