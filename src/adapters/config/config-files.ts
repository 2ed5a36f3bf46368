import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { ConfigDocument } from "../../domain/config/place.ts";
import type { Findings } from "../../domain/config/problems.ts";
import { resolveConfig } from "../../domain/config/resolve/config.ts";
import { maskSecrets } from "../../domain/config/secret-text.ts";
import type { LoadedConfig } from "../../domain/config/types.ts";
import type { ConfigFiles } from "../../domain/ports/config.ts";
import { type ConfigFile, type FileKind, type FileText, readDirectory, readText } from "./directory.ts";
import { blankDocument, parseYaml } from "./yaml-document.ts";

export function configFiles(configDir: string, dataDir: string): ConfigFiles {
  return {
    load: () => load(resolve(configDir), resolve(dataDir)),
    read: () =>
      readDirectory(configDir, { errors: [], warnings: [] }).map((found) =>
        found.content === null
          ? { file: found.file, content: null, error: found.error }
          : { file: found.file, content: maskSecrets(found.content) },
      ),
  };
}

function load(configDir: string, dataDir: string): LoadedConfig {
  const findings: Findings = { errors: [], warnings: [] };
  const files = readDirectory(configDir, findings);
  const all = (kind: FileKind) => files.filter((file) => file.kind === kind).map((file) => parseFile(file, findings));
  const one = (kind: FileKind) => all(kind)[0] ?? blankDocument(`${kind}.yaml`, {});
  const prompts = new Map<string, FileText>();
  const readPrompt = (file: string) => prompts.getOrInsertComputed(file, () => readText(resolve(configDir, file)));

  return resolveConfig(
    {
      config: one("config"),
      identities: one("identities"),
      sources: one("sources"),
      filters: all("filters"),
      workflows: all("workflows"),
      views: all("views"),
      configDir,
      dataDir,
      hash: () =>
        createHash("sha256")
          .update(JSON.stringify([...files, ...prompts]))
          .digest("hex"),
      fileExists: existsSync,
      readPrompt,
    },
    findings,
  );
}

function parseFile(found: ConfigFile, findings: Findings): ConfigDocument {
  if (found.content !== null) return parseYaml(found.file, found.content, findings);
  findings.errors.push({ file: found.file, line: null, path: "", message: found.error });
  return blankDocument(found.file, null);
}
