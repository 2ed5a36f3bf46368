// A file instead of a table, so that the token commands can add to it whether or not a daemon holds the database.
import { appendFileSync, renameSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { AuditEntry } from "../../domain/api/replies.ts";

const FILE_BYTES = 2 * 1024 * 1024;
const FILES = 10;

const fileOf = (dataDir: string, age: number) => join(dataDir, age === 0 ? "audit.jsonl" : `audit.${age}.jsonl`);
const sizeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

export function appendToAuditTrail(dataDir: string, entry: AuditEntry): void {
  if (sizeOf(fileOf(dataDir, 0)) >= FILE_BYTES) {
    for (let age = FILES - 2; age >= 0; age--) {
      if (sizeOf(fileOf(dataDir, age)) > 0) renameSync(fileOf(dataDir, age), fileOf(dataDir, age + 1));
    }
  }
  appendFileSync(fileOf(dataDir, 0), `${JSON.stringify(entry)}\n`, { mode: 0o600 });
}

/** Newest first. */
export async function readAuditTrail(dataDir: string, page: { limit: number; offset: number }): Promise<AuditEntry[]> {
  let lines: string[] = [];
  const end = page.offset + page.limit;
  for (let age = 0; age < FILES && lines.length < end && sizeOf(fileOf(dataDir, age)) > 0; age++) {
    lines = lines.concat((await readFile(fileOf(dataDir, age), "utf8")).trimEnd().split("\n").reverse());
  }
  return lines.slice(page.offset, end).flatMap((line) => {
    try {
      return JSON.parse(line) as AuditEntry;
    } catch {
      // Cut short by a full disk or a power cut.
      return [];
    }
  });
}
