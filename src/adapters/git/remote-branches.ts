import type { Git } from "./git.ts";

/** Asks the remote for its default branch and for where the named branches are now. */
export async function remoteBranches(git: Git, names: string[]) {
  const listing = await git.run(
    "ls-remote",
    "--symref",
    git.remote.url,
    "HEAD",
    ...names.map((name) => `refs/heads/${name}`),
  );
  const tips = [...listing.matchAll(/^([0-9a-f]{40})\trefs\/heads\/(.+)$/gm)];
  return {
    defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] ?? null,
    tips: new Map(tips.map(([, sha, name]) => [name!, sha!])),
  };
}

export async function fetchCommits(git: Git, commits: string[]): Promise<void> {
  const missing = [];
  for (const commit of commits) if (!(await git.commitAt(commit))) missing.push(commit);
  if (missing.length === 0) return;
  await git.run("fetch", "--quiet", "--no-tags", "--no-auto-gc", git.remote.url, ...missing);
}
