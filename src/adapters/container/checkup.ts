import { checking, fine, type Finding, problem } from "../../domain/checkup.ts";
import type { ContainerSettings } from "../../domain/config/types.ts";
import { CALL_TIMEOUT_MS, Engine } from "./engine.ts";

export function checkEngine({ engine, image, pull }: ContainerSettings, env: NodeJS.ProcessEnv): Promise<Finding[]> {
  const subject = `engine ${engine}`;
  return checking(
    subject,
    `Make \`${engine} info\` work for the daemon's user, or choose the other engine.`,
    async () => {
      const found = await new Engine(engine, env).image(image, AbortSignal.timeout(CALL_TIMEOUT_MS));
      if (found) return [fine(subject, `It answers, and has ${image}.`)];
      if (pull !== "never") return [fine(subject, `It answers. The first run will try to pull ${image}.`)];
      return [problem(subject, `It does not have ${image}, and \`pull\` is \`never\`.`, "Pull or build the image.")];
    },
  );
}
