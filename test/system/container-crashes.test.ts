import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { IMAGE, realPodman } from "../container/podman.ts";
import { basics, notes, workflows } from "../e2e/workshop.ts";
import { test } from "../support/e2e.ts";

const { env, containersOf } = realPodman();
const CALLS = ["image", "run", "rm", "create", "start", "container", "rm"];
const command = ["sh", "-c", "echo once >>count; echo whole; exit 5"];
const execute = { type: "container", engine: "podman", image: IMAGE, pull: "never", network: "none", command };

// A daemon that dies before a call has died after the one before it. A call under way matters if it changes something.
const crashes = CALLS.flatMap((call, index) =>
  (/^(run|create|start)$/.test(call) ? ["before", "during"] : ["before"]).map((when) => ({ when, call, index })),
);

test.concurrent.for(crashes)(
  "a daemon killed $when $call: the job runs once, and no container stays",
  async ({ when, call, index }, { project }) => {
    project.env.PATH = env.PATH;
    project.write({ ...basics(), ...workflows({ w: { execute } }) });
    const first = await project.start();
    const nth = CALLS.slice(0, index + 1).filter((each) => each === call).length;
    writeFileSync(join(project.dir, "crash"), `${call} ${nth} ${when} ${first.child.pid}\n`);
    const id = await first.startRun("w");
    await first.exited;
    expect([notes(project, "engine-calls").at(-1), existsSync(join(project.dir, "crash"))]).toEqual([call, false]);

    const daemon = await project.start();
    expect(await daemon.waitForRun(id)).toMatchObject({ finalReason: "exit code 5" });
    expect(await daemon.logOf(id)).toBe("whole\n");
    expect(readFileSync(join(project.dataDir, "workspaces/w", id, "count"), "utf8")).toBe("once\n");
    expect(containersOf(id)).toEqual([]);
  },
);
