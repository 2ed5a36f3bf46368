import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { DATA_DIR_NAME } from "./context.ts";

const MAIN_FILE = "config.yaml";

/** This file is two folders below the package's root in the source, and one in the bundle. */
function sampleDir(): string {
  const places = ["../examples/sample/", "../../examples/sample/"].map((it) =>
    fileURLToPath(new URL(it, import.meta.url)),
  );
  const found = places.find((dir) => existsSync(join(dir, MAIN_FILE)));
  if (!found) throw new Error(`The sample project is missing from this installation (${places[0]}).`);
  return found;
}

/** Gives the files that were already there, and so were left as they are. */
export function writeSample(configDir: string, port?: number): { kept: string[] } {
  const from = sampleDir();
  const files = new Map<string, string>([[".gitignore", `${DATA_DIR_NAME}/\n`]]);
  for (const file of readdirSync(from, { recursive: true, encoding: "utf8" }).sort()) {
    if (file === MAIN_FILE || file.split(sep)[0] === DATA_DIR_NAME || !statSync(join(from, file)).isFile()) continue;
    files.set(file, readFileSync(join(from, file), "utf8"));
  }
  // Last, because it marks the directory as set up: an interrupted copy can be repeated.
  const main = readFileSync(join(from, MAIN_FILE), "utf8");
  files.set(MAIN_FILE, port === undefined ? main : main.replace(/^ {2}port: 8787\b/m, `  port: ${port}`));

  return { kept: [...files].filter(([file, text]) => !writeNew(join(configDir, file), text)).map(([file]) => file) };
}

function writeNew(file: string, text: string): boolean {
  mkdirSync(dirname(file), { recursive: true });
  try {
    // By content, since an archive may have lost the sample's own modes.
    writeFileSync(file, text, { flag: "wx", mode: text.startsWith("#!") ? 0o777 : 0o666 });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
