import { join } from "node:path";
import type { KubernetesSettings } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Job, LaunchPlan } from "../../domain/ports/executor.ts";
import { type DataLayout, FILES } from "../shared/data-layout.ts";
import { prepareWorkspace } from "../shared/launch-checks.ts";
import { makePrivateDir, namesIn, replaceFile } from "../shared/local-files.ts";
import { saveOpening } from "../shared/log-share.ts";
import type { RunSecrets } from "../shared/run-secrets.ts";
import { loadKubeconfig, placeIn } from "./api.ts";
import { givenFiles } from "./job-secret.ts";
import { JobFolder, type JobRecord } from "./job-record.ts";
import { jobManifest } from "./manifests.ts";
import { MOUNTS } from "./scripts.ts";
import type { Folder } from "./transfer.ts";

interface Home {
  layout: DataLayout;
  secrets: RunSecrets;
  /** Tells this daemon's pods from another's. */
  instance: string;
}

/** Claims the job, with everything on disk that any later daemon needs to create it. */
export function prepareJob(home: Home, settings: KubernetesSettings, job: Job, plan: LaunchPlan): JobRecord {
  const { layout, secrets, instance } = home;
  const folder = new JobFolder(layout.jobDir(job));
  makePrivateDir(folder.dir);
  secrets.record(job, plan.secrets);
  const context = `${JSON.stringify(plan.context, null, 2)}\n`;
  replaceFile(join(folder.dir, FILES.context), context);
  const files = givenFiles(plan, context);
  if ("problem" in files) return folder.fence(files.problem);

  let config;
  try {
    config = loadKubeconfig(settings.context);
  } catch (error) {
    return folder.note({ exit: { kind: "disrupted", reason: messageOf(error), began: false, endedAt: Date.now() } });
  }
  const folders = foldersOf(layout, folder.dir, plan);
  const awaitsUpload = folders.some(({ local }) => namesIn(local).length > 0);
  saveOpening(layout, job, plan.heading && secrets.redactor(job.runId).text(plan.heading));
  folder.saveOrder({ ...files, job: jobManifest(settings, { ...files, job, plan, instance, awaitsUpload }) });
  return folder.note({
    launch: {
      ...placeIn(config, settings),
      command: plan.command,
      maxLogBytes: plan.maxLogBytes,
      startBy: Date.now() + settings.startTimeoutMs,
      folders,
      awaitsUpload,
    },
  });
}

function foldersOf(layout: DataLayout, jobDir: string, { workspace, stateDir }: LaunchPlan): Folder[] {
  const local = prepareWorkspace(jobDir, workspace);
  const work = { local, inPod: MOUNTS.work, comesBack: local === workspace?.path && !workspace.disposable };
  if (stateDir === undefined) return [work];
  makePrivateDir(layout.stateDir(stateDir));
  return [work, { local: layout.stateDir(stateDir), inPod: MOUNTS.state, comesBack: true }];
}
