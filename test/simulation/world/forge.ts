import type { Checkouts } from "../../../src/domain/ports/checkouts.ts";
import type { Activity, Forge } from "../../../src/domain/ports/forge.ts";
import type { Life } from "./life.ts";
import type { World } from "./world.ts";

const URL = "https://tracker.example/acme/app.git";

/** The tracker's repository: checkouts, pull requests, and what maintainers say about the work. */
export class Repository {
  /** Numbers, by branch. */
  readonly pullRequests = new Map<string, number>();
  private readonly feedback = new Map<string, Activity[]>();
  private readonly world: World;

  constructor(world: World) {
    this.world = world;
  }

  reply(itemId: string): void {
    const entries = this.feedback.get(itemId) ?? [];
    const by = { login: "maintainer", standing: "write", isBot: false };
    const entry = {
      id: `${entries.length}`,
      kind: "comment",
      at: this.world.timeline.elapsed,
      by,
      text: "More",
      url: "",
    };
    this.feedback.set(itemId, [...entries, entry as Activity]);
  }

  checkouts(life: Life): Checkouts {
    const announce = (name: string, runId: string) => life.alive && this.world.emit("usingGit", name, runId);
    return {
      checkOut: ({ runId, branch, pullRequest }, signal) => {
        announce("checkingOut", runId);
        const checkout = { branch, pullRequest, base: "main", startSha: "a1", native: {} };
        return this.request(life, `checkOut ${runId}`, checkout, signal);
      },
      deliver: ({ runId }, signal) => {
        announce("delivering", runId);
        return this.request(
          life,
          `push ${runId}`,
          { headSha: "b2", differsFromBase: true, addedCommits: true },
          signal,
        );
      },
      foldersSetAside: () => [],
      dropUnfinished: async () => {},
      dropUnused: async () => {},
      tokenHelpers: () => ({ files: {}, env: {} }),
    };
  }

  /** Reviews and pull-request items are not simulated. */
  forge(life: Life): Forge {
    const { tracker } = this.world;
    return {
      remote: () => this.request(life, "remote", { url: URL, token: "token" }),
      remoteUrl: () => URL,
      commitAuthor: async () => ({ name: "bot", email: "bot@tracker.example" }),
      upsertPullRequest: ({ branch }) =>
        life.call(`upsertPullRequest ${branch}`, () => {
          tracker.answer();
          const created = !this.pullRequests.has(branch);
          if (created) this.pullRequests.set(branch, 1000 + this.pullRequests.size);
          tracker.mayLoseReply();
          return { number: this.pullRequests.get(branch), url: URL, created };
        }),
      activity: (itemId, _query, options) => {
        const activity = { open: tracker.latest(itemId).state === "open", entries: this.feedback.get(itemId) ?? [] };
        return this.request(life, `activity ${itemId}`, activity, options?.signal);
      },
    } as Forge;
  }

  private request<T>(life: Life, name: string, reply: T, signal?: AbortSignal): Promise<T> {
    const { tracker } = this.world;
    return life.call(name, () => (tracker.answer(), reply), { latencyMs: tracker.latencyMs, signal });
  }
}
