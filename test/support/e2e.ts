import { test as base } from "vitest";
import { Project } from "./project.ts";

export { until } from "./project.ts";

/** Gives each test a project of its own, shows its daemons' logs if it fails, and removes all of it afterwards. */
export const test = base.extend<{ project: Project }>({
  project: async ({ task }, use) => {
    const project = new Project();
    await use(project);
    if (task.result?.state === "fail") for (const daemon of project.daemons) console.error(daemon.logText());
    await project.remove();
  },
});
