import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Findings } from "../../domain/config/problems.ts";
import { UNSUPPORTED_FILES, unsupportedMessage } from "../../domain/config/unsupported.ts";
import { messageOf } from "../../domain/errors.ts";
import { didYouMean } from "../../domain/suggest.ts";
import { codeOf } from "../shared/local-files.ts";

const TOP_FILES = ["config", "identities", "sources"] as const;
const FOLDERS = ["filters", "workflows", "views"] as const;
const EXPECTED_NAMES: string[] = [...TOP_FILES.flatMap(spellingsOf), ...FOLDERS];
const MAX_FILE_BYTES = 1024 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });

export type FileKind = (typeof TOP_FILES)[number] | (typeof FOLDERS)[number];

export type FileText = { content: string } | { content: null; error: string };

export type ConfigFile = { kind: FileKind; file: string } & FileText;

/** The files that make up a configuration. What is wrong with the directory itself goes to `findings`. */
export function readDirectory(configDir: string, findings: Findings): ConfigFile[] {
  const error = (file: string, message: string) => findings.errors.push({ file, line: null, path: "", message });
  const warn = (file: string, message: string) => findings.warnings.push({ file, line: null, path: "", message });
  const list = (folder: string): string[] | null => {
    try {
      return readdirSync(join(configDir, folder))
        .filter((name) => !name.startsWith("."))
        .sort();
    } catch (cause) {
      error(folder || configDir, `cannot be read as a directory: ${messageOf(cause)}`);
      return null;
    }
  };

  const names = list("");
  if (!names) return [];
  const present = (stem: string) => spellingsOf(stem).filter((name) => names.includes(name));

  if (present("config").length === 0) warn("config.yaml", "not found, so the default settings apply.");
  for (const [stem, feature] of Object.entries(UNSUPPORTED_FILES)) {
    for (const name of present(stem)) error(name, unsupportedMessage(feature));
  }
  const absent = [
    ...TOP_FILES.filter((stem) => present(stem).length === 0).map((stem) => `${stem}.yaml`),
    ...FOLDERS.filter((folder) => !names.includes(folder)),
  ];
  for (const name of names.filter((other) => !EXPECTED_NAMES.includes(other))) {
    const meant = absent.filter((expected) => expected.slice(0, 4) === name.slice(0, 4).toLowerCase());
    const suggestion = didYouMean(name.replace(/\.txt$/i, "~"), meant);
    if (suggestion) warn(name, `is not read.${suggestion}`);
  }

  const topFiles = TOP_FILES.flatMap((kind) => {
    const [file, twin] = present(kind);
    if (twin) error(twin, `${file} exists too. Keep one of them.`);
    return file ? [readFile(configDir, kind, file)] : [];
  });
  const folderFiles = FOLDERS.filter((kind) => names.includes(kind)).flatMap((kind) =>
    (list(kind) ?? [])
      .filter((name) => /\.ya?ml$/i.test(name))
      .map((name) => readFile(configDir, kind, `${kind}/${name}`)),
  );
  return [...topFiles, ...folderFiles];
}

function spellingsOf(stem: string): string[] {
  return [`${stem}.yaml`, `${stem}.yml`];
}

function readFile(configDir: string, kind: FileKind, file: string): ConfigFile {
  return { kind, file, ...readText(join(configDir, file)) };
}

export function readText(path: string): FileText {
  const refused = (error: string) => ({ content: null, error });
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return refused("is not a regular file. Rename it or move it away.");
    if (stats.size > MAX_FILE_BYTES) return refused("is larger than 1 MiB, the limit for a config file.");
    return { content: utf8.decode(readFileSync(path)) };
  } catch (cause) {
    const notUtf8 = codeOf(cause) === "ERR_ENCODING_INVALID_ENCODED_DATA";
    return refused(
      notUtf8 ? "is not UTF-8 text. Save it with the encoding UTF-8." : `cannot be read: ${messageOf(cause)}`,
    );
  }
}
