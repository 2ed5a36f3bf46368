import { configFiles } from "../../adapters/config/config-files.ts";
import { formatProblem } from "../../domain/config/problems.ts";
import { shortPath } from "../command-line.ts";
import { EXIT, type Context, type Exit } from "../context.ts";
import { bad, doubtful, good, print, report } from "../output.ts";
import { counted } from "../words.ts";

export async function validate(context: Context): Exit {
  const loaded = configFiles(context.configDir, context.dataDir).load();
  const { ok, warnings } = loaded;
  const errors = loaded.ok ? [] : loaded.errors;
  report(context, { ok, errors, warnings, hash: loaded.ok ? loaded.config.hash : undefined }, () => {
    const dir = shortPath(context.configDir);
    print(...errors.map(formatProblem), ...warnings.map((warning) => doubtful(`warning: ${formatProblem(warning)}`)));
    if (!loaded.ok) return print(bad(`${dir} has ${counted(errors.length, "error")}.`));
    const { workflows, sources, views } = loaded.config;
    const parts = Object.entries({ workflow: workflows, source: sources, view: views });
    print(good(`${dir} is valid: ${parts.map(([noun, all]) => counted(Object.keys(all).length, noun)).join(", ")}.`));
  });
  return ok ? EXIT.ok : EXIT.failed;
}
