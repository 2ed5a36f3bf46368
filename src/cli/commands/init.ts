import { existsSync } from "node:fs";
import { join } from "node:path";
import { commandLine, shortPath } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { print } from "../output.ts";
import { writeSample } from "../sample.ts";

export async function init(context: Context & { port?: number }): Exit {
  const dir = shortPath(context.configDir);
  // Adding the sample's workflows to someone's own project would make them run there.
  if (["config.yaml", "config.yml"].some((file) => existsSync(join(context.configDir, file)))) {
    print(`${dir} already holds a configuration, so nothing was written.`);
  } else {
    const { kept } = writeSample(context.configDir, context.port);
    print(`Wrote a sample project to ${dir}.`, ...kept.map((file) => `Kept your own ${file}.`));
  }
  print(`Start it with: ${commandLine(context, "start")}`);
}
