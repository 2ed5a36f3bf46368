import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "./git.ts";

/** At any depth and in any case, since agents also read those of subfolders, and macOS ignores case. */
const AGENT_SETTINGS =
  /(^|\/)(\.claude|\.claude\.json|\.mcp\.json|\.codex|\.agents|CLAUDE(\.local)?\.md|AGENTS(\.override)?\.md)(\/|$)/i;
const PATHS_FROM_INPUT = ["--pathspec-from-file=-", "--pathspec-file-nul"];

/** The agent settings that differ between two commits, each with its index entry in the first (mode 0 if absent). */
export async function differingSettings(git: Git, head: string, base: string) {
  const records = await git.records(["diff-tree", "-r", "-z", "--no-renames", head, base]);
  return records.flatMap((path, index) => {
    if (index % 2 === 0 || !AGENT_SETTINGS.test(path)) return [];
    const [mode, , sha, , status] = records[index - 1]!.slice(1).split(" ");
    return [{ path, inHead: status !== "A", inBase: status !== "D", headEntry: `${mode} ${sha}\t${path}` }];
  });
}

/** Puts the base's agent settings into a new checkout, in a way that git does not see as a change. */
export async function swapInBaseSettings(git: Git, dir: string, head: string, base: string): Promise<void> {
  const differing = await differingSettings(git, head, base);
  if (differing.length === 0) return;
  const pathsWhere = (test: (file: (typeof differing)[number]) => boolean) =>
    differing.filter(test).map(({ path }) => path);
  const literal = git.with({ GIT_LITERAL_PATHSPECS: "1" });
  const ofHead = pathsWhere(({ inHead }) => inHead);
  const ofBase = pathsWhere(({ inBase }) => inBase);
  if (ofHead.length > 0) await literal.records(["rm", "--quiet", "--force", ...PATHS_FROM_INPUT], ofHead);
  if (ofBase.length > 0) await literal.records(["checkout", "--quiet", base, ...PATHS_FROM_INPUT], ofBase);
  await git.run("read-tree", "--reset", head);
  await git.records(["update-index", "--skip-worktree", "-z", "--stdin"], ofHead);

  const patterns = pathsWhere(({ inHead }) => !inHead).map((path) => `/${path.replaceAll(/[\\*?[ ]/g, "\\$&")}\n`);
  mkdirSync(join(dir, ".git/info"), { recursive: true });
  writeFileSync(join(dir, ".git/info/exclude"), patterns.join(""), "latin1");
}
