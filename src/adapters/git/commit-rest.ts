import { copyFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { DeliveryRequest } from "../../domain/ports/checkouts.ts";
import { readSmall } from "../shared/git-stand-in.ts";
import { removeFile, statOf } from "../shared/local-files.ts";
import { differingSettings } from "./agent-settings.ts";
import { undeliverable } from "./failures.ts";
import { type Native, nativeOf } from "./fill.ts";
import type { Git } from "./git.ts";
import { isCommitId } from "./names.ts";

const SUBMODULE = "160000";
const NO_OBJECT = "0".repeat(40);

/** A workspace, with git pointed at its stand-in. */
export interface Opened {
  git: Git;
  workspace: string;
  standIn: string;
}

/** Commits what the worker left uncommitted, and leaves the workspace on its branch. Gives the branch's commit. */
export async function commitRest(opened: Opened, { checkout, message }: DeliveryRequest): Promise<string> {
  const { git, workspace, standIn } = opened;
  const gitDir = join(workspace, ".git");
  const ref = `refs/heads/${checkout.branch}`;
  const head = await git.commitAt("HEAD");
  if (!head) throw undeliverable(workspace, "its HEAD is no commit");
  const onBranch = await git.commitAt(ref);
  if (onBranch && onBranch !== checkout.startSha && !(await git.contains(head, onBranch))) {
    throw undeliverable(workspace, `the worker left ${checkout.branch}, which has commits that its HEAD lacks`);
  }

  const index = join(standIn, "new-index");
  const tree = await stageAll(opened, git.with({ GIT_INDEX_FILE: index }), head, nativeOf(checkout));
  const merging = [];
  for (const sha of readSmall(join(gitDir, "MERGE_HEAD")).split("\n").filter(isCommitId)) {
    if (!(await git.contains(head, sha))) merging.push(sha);
  }
  const isUnchanged = merging.length === 0 && tree === (await git.run("rev-parse", `${head}^{tree}`));
  const commit = isUnchanged ? head : await git.commit(tree, [head, ...merging], message);

  // In this order, a repeat after a crash at any point finds the same tree and adds no second commit.
  const replace = (name: string, write: (draft: string) => void) => {
    write(join(gitDir, `${name}.lock`));
    renameSync(join(gitDir, `${name}.lock`), join(gitDir, name));
  };
  await git.run("update-ref", "--no-deref", ref, head);
  replace("HEAD", (draft) => writeFileSync(draft, `ref: ${ref}\n`, { flag: "wx" }));
  await git.run("update-ref", "--no-deref", ref, commit);
  replace("index", (draft) => copyFileSync(index, draft));
  removeFile(join(gitDir, "MERGE_HEAD"));
  return commit;
}

/** Builds a new index, since git checks the paths that enter one but believes those that it finds there. */
async function stageAll({ git, workspace }: Opened, staging: Git, head: string, native: Native): Promise<string> {
  if (!statOf(join(workspace, ".git/index"))) await git.run("read-tree", head);
  const listed = await entriesOf(git);
  const conflict = listed.find(({ stage }) => stage !== "0");
  if (conflict) throw undeliverable(workspace, `${Buffer.from(conflict.path, "latin1")} has an unresolved conflict`);
  const put = (entries: string[]) => staging.records(["update-index", "-z", "--index-info"], entries);
  const skip = (paths: string[]) => staging.records(["update-index", "--skip-worktree", "-z", "--stdin"], paths);

  // Repositories inside the workspace stay out of `add`, which would start git in each, config and all.
  const files = listed.filter(({ mode }) => mode !== SUBMODULE);
  await staging.run("read-tree", "--empty");
  await put(files.map(({ entry }) => entry));
  await skip(files.filter(({ skipped }) => skipped).map(({ path }) => path));
  const nested = (await staging.records(["ls-files", "-z", "--others", "--exclude-standard"])).filter((path) =>
    path.endsWith("/"),
  );
  await staging.records(
    ["add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul"],
    [":/", ...nested.map((path) => `:(top,exclude,literal)${path.slice(0, -1)}`)],
  );
  const strays = (await entriesOf(staging)).filter(({ mode }) => mode === SUBMODULE);
  await put([
    ...strays.map(({ path }) => `0 ${NO_OBJECT}\t${path}`),
    ...listed.filter(({ mode }) => mode === SUBMODULE).map(({ entry }) => entry),
  ]);

  const { swappedAt, baseSha } = native;
  // A worker that merged the base has made the base's settings the branch's own.
  if (swappedAt && ((await git.contains(swappedAt, baseSha)) || !(await git.contains(head, baseSha)))) {
    const swapped = await differingSettings(git, swappedAt, baseSha);
    await put(swapped.map(({ headEntry }) => headEntry));
    await skip(swapped.filter(({ inHead }) => inHead).map(({ path }) => path));
  }
  return staging.run("write-tree");
}

async function entriesOf(git: Git) {
  return (await git.records(["ls-files", "-z", "-t", "--stage"])).map((record) => {
    const [tag, mode, , stage] = record.split(/[ \t]/, 4);
    return { skipped: tag === "S", mode, stage, path: record.slice(record.indexOf("\t") + 1), entry: record.slice(2) };
  });
}
