import { existsSync } from "node:fs";
import { Refusal } from "../../domain/errors.ts";
import { shortPath } from "../command-line.ts";
import type { Context, Exit } from "../context.ts";
import { print, report } from "../output.ts";
import { schemaComment, writeSchemas } from "../schema-files.ts";

export async function schemas(context: Context): Exit {
  if (!existsSync(context.configDir)) {
    throw new Refusal(
      "not_found",
      `There is no project in ${shortPath(context.configDir)}. Name yours with --config-dir.`,
    );
  }
  report(context, { directory: writeSchemas(context.configDir) }, ({ directory }) =>
    print(
      `Wrote the schemas to ${shortPath(directory)}. Editors find one through a file's first line, as for a workflow:`,
      `  ${schemaComment("workflows/any.yaml").trim()}`,
    ),
  );
}
