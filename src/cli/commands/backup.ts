import { resolve } from "node:path";
import { backupDatabase } from "../../adapters/store/backup.ts";
import type { Context, Exit } from "../context.ts";
import { print, report } from "../output.ts";

export async function backup(context: Context, target: string): Exit {
  const file = resolve(target);
  backupDatabase(context.dataDir, file);
  report(context, { file }, () => print(`Copied the database to ${file}.`));
}
