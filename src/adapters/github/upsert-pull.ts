import { endsWithMarker, markedComment } from "../../domain/comment.ts";
import { SourceError } from "../../domain/errors.ts";
import type { Forge, PullRequestDraft } from "../../domain/ports/forge.ts";
import { isBy, MAX_BODY_LENGTH, type RawWriting, readAfresh } from "./authorship.ts";
import type { Client } from "./client.ts";
import { isFailure, orNull, retryingOutages } from "./failures.ts";
import { writeLabels } from "./labels.ts";
import { Recent } from "./recent.ts";
import type { Repository } from "./repository.ts";

const MAX_TITLE_LENGTH = 256;
const ROOM_FOR_ENDING = 400;

interface RawPull extends RawWriting {
  number: number;
  state: string;
  title: string;
  labels: { name: string }[];
  head: { ref: string };
  base: { ref: string };
}

export function pullUpserter(repository: Repository): Forge["upsertPullRequest"] {
  const path = `${repository.path}/pulls`;
  /** By branch, since the list lags. */
  const numbers = new Recent<number>(repository.clock);

  async function findOpen(client: Client, { branch, base }: PullRequestDraft, signal?: AbortSignal) {
    const head = encodeURIComponent(`${repository.config.owner}:${branch}`);
    const rows = await readAfresh<RawPull>(repository, client, `${path}?state=open&head=${head}`, signal);
    const listed = rows.filter((pull) => pull.head.ref === branch);
    const likeliestFirst = [...listed.filter((pull) => pull.base.ref === base), ...listed].map(({ number }) => number);
    for (const number of new Set([...likeliestFirst, numbers.get(branch)])) {
      if (number === undefined) continue;
      const reply = await orNull(client.request({ path: `${path}/${number}`, signal, urgent: true }));
      const pull = reply?.body as RawPull | undefined;
      if (pull?.state === "open") return pull;
    }
    return null;
  }

  async function open(client: Client, draft: PullRequestDraft, signal?: AbortSignal): Promise<RawPull> {
    const { branch, base } = draft;
    const body = { ...textOf(draft, draft.marker), head: branch, base, draft: draft.draft };
    try {
      const reply = await client.request({ method: "POST", path, body, once: true, signal });
      return reply.body as RawPull;
    } catch (error) {
      if (!isFailure(error, "invalid") || !/already exists/i.test(error.message)) throw error;
      throw new SourceError("outage", `${branch} has a pull request that GitHub does not list yet.`);
    }
  }

  async function update(client: Client, pull: RawPull, draft: PullRequestDraft, signal?: AbortSignal) {
    // The marker stays that of the run which opened it.
    const body = textOf(draft, /^<!-- adispatchd:.* -->/m.exec(pull.body ?? "")?.[0] ?? "");
    const differs = body.title !== pull.title || body.body !== (pull.body ?? "");
    // The words of a pull request that someone else opened are theirs.
    if (differs && (await isBy(client, pull))) {
      await client.request({ method: "PATCH", path: `${path}/${pull.number}`, body, signal });
    }
  }

  return async (draft, { identity, signal }) => {
    const client = repository.clientOf(identity);
    const upsert = async () => {
      const found = await findOpen(client, draft, signal);
      if (found) await update(client, found, draft, signal);
      return found ?? open(client, draft, signal);
    };
    // GitHub refuses a second pull request for a branch, so trying again cannot make two.
    const { number, html_url: url, labels, body } = await retryingOutages(repository.clock, upsert, signal);
    numbers.set(draft.branch, number);
    const present = labels.map(({ name }) => name);
    await writeLabels(
      client,
      repository.issuePath(String(number)),
      present,
      { add: draft.labels, remove: [] },
      { signal },
    );
    return { number, url, created: endsWithMarker(body ?? "", draft.marker) };
  };
}

function textOf({ title, body, closes, branch }: PullRequestDraft, marker: string): { title: string; body: string } {
  const letters = [...(title.replaceAll(/\s+/g, " ").trim() || branch)];
  const cut = letters.length > MAX_TITLE_LENGTH ? [...letters.slice(0, MAX_TITLE_LENGTH - 1), "…"] : letters;
  const text = markedComment(body, "", MAX_BODY_LENGTH - ROOM_FOR_ENDING).trimEnd();
  const ending = closes === null ? "" : `${closingFenceFor(text)}\n\nCloses #${closes}`;
  return { title: cut.join(""), body: `${text}${ending}\n\n${marker}`.trim() };
}

/** Inside a code block that was left open, as a cut may leave it, "Closes" closes nothing. */
function closingFenceFor(text: string): string {
  let open = "";
  for (const [, fence = "", rest = ""] of text.matchAll(/^ {0,3}(`{3,100}|~{3,100})([^`\n]*)$/gm)) {
    if (!open) open = fence;
    else if (fence.startsWith(open) && rest.trim() === "") open = "";
  }
  return open && `\n${open}`;
}
