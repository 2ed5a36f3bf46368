import { join } from "node:path";
import { valueOfJson } from "../../domain/worker/json-text.ts";
import { FILES } from "./data-layout.ts";
import { readIfPresent, replaceFile, writeAt } from "./local-files.ts";

export const CHECKPOINT = `${FILES.rawPrefix}checkpoint`;
/** Not even SIGKILL can split a write within one page, and it costs far less than a rename. */
const PAGE_BYTES = 4096;

export function saveCheckpoint(jobDir: string, state: object): void {
  const line = `${JSON.stringify(state)}\n`;
  const path = join(jobDir, CHECKPOINT);
  if (Buffer.byteLength(line) <= PAGE_BYTES) writeAt(path, 0, Buffer.from(line));
  else replaceFile(path, line);
}

export function loadCheckpoint<State>(jobDir: string): State | undefined {
  // After the first line may come the remains of a longer checkpoint.
  return valueOfJson<State>(readIfPresent(join(jobDir, CHECKPOINT))?.split("\n", 1)[0]);
}
