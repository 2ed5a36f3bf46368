import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { codeOf } from "../adapters/shared/local-files.ts";
import { DATA_DIR_NAME } from "./context.ts";
import { schemaComment, writeSchemas } from "./schema-files.ts";

const MAIN_FILE = "config.yaml";

/** This file is two folders below the package's root in the source, and one in the bundle. */
function exampleDir(name: string): string {
  const places = ["..", "../.."].map((root) => fileURLToPath(new URL(`${root}/examples/${name}/`, import.meta.url)));
  const found = places.find((dir) => existsSync(join(dir, MAIN_FILE)));
  if (!found) throw new Error(`The ${name} project is missing from this installation (${places[0]}).`);
  return found;
}

export function exampleFiles(name: "sample" | "github"): Map<string, string> {
  const from = exampleDir(name);
  const files = readdirSync(from, { recursive: true, encoding: "utf8" })
    .filter((file) => file.split(sep)[0] !== DATA_DIR_NAME && statSync(join(from, file)).isFile())
    .sort();
  return new Map(files.map((file) => [file, readFileSync(join(from, file), "utf8")]));
}

export function writeSample(configDir: string, port?: number): { kept: string[] } {
  return writeProject(configDir, exampleFiles("sample"), port);
}

/** Gives the files that were already there, and so were left as they are. */
export function writeProject(configDir: string, project: Map<string, string>, port?: number): { kept: string[] } {
  const files = new Map([[".gitignore", `${DATA_DIR_NAME}/\n`]]);
  for (const [file, text] of project) files.set(file, schemaComment(file) + text);
  const main = files.get(MAIN_FILE) ?? "";
  // Last, because it marks the directory as set up: an interrupted copy can be repeated.
  files.delete(MAIN_FILE);
  files.set(MAIN_FILE, port === undefined ? main : main.replace(/^ {2}port: 8787\b/m, `  port: ${port}`));

  mkdirSync(configDir, { recursive: true });
  writeSchemas(configDir);
  return { kept: [...files].filter(([file, text]) => !writeNew(join(configDir, file), text)).map(([file]) => file) };
}

function writeNew(file: string, text: string): boolean {
  mkdirSync(dirname(file), { recursive: true });
  try {
    // By content, since an archive may have lost the sample's own modes.
    writeFileSync(file, text, { flag: "wx", mode: text.startsWith("#!") ? 0o777 : 0o666 });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}
