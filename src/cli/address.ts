import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { reachableName } from "../domain/api/address.ts";
import type { Dirs } from "./local.ts";

const NOTE_FILE = "daemon.json";
const DEFAULT_HOST = "127.0.0.1";
const DEFAULT_PORT = 8787;

/** Tells other commands where this process listens. Returns a function that takes the note back. */
export function noteAddress(dataDir: string, url: string): () => void {
  const file = join(dataDir, NOTE_FILE);
  writeFileSync(file, JSON.stringify({ url, pid: process.pid }), { mode: 0o600 });
  return () => {
    // The next daemon may already have taken over the directory.
    if (notedDaemon(dataDir)?.pid === process.pid) rmSync(file, { force: true });
  };
}

/** `null` also if the note was left behind by a daemon that is gone. */
export function notedDaemon(dataDir: string): { url: string; pid: number } | null {
  try {
    const { url, pid } = JSON.parse(readFileSync(join(dataDir, NOTE_FILE), "utf8")) as { url: string; pid: number };
    // Signal 0 only asks whether the process exists.
    process.kill(pid, 0);
    return URL.canParse(url) ? { url, pid } : null;
  } catch {
    return null;
  }
}

export async function findDaemon({ url, configDir, dataDir }: Dirs & { url?: string }): Promise<string> {
  const noted = notedDaemon(dataDir)?.url;
  // The daemon's token goes only to its exact address: on its port, "localhost" may be another's listener on ::1.
  if (noted && url === noted.replace(/(?<=\/\/)(127\.0\.0\.1|\[::1\])(?=:)/, "localhost")) return noted;
  return url ?? noted ?? (await configuredUrl(configDir));
}

async function configuredUrl(configDir: string): Promise<string> {
  const text = readIfThere(join(configDir, "config.yaml")) ?? readIfThere(join(configDir, "config.yml"));
  const { host, port } = text ? (await import("./configured-server.ts")).configuredServer(text) : {};
  const name = typeof host === "string" ? reachableName(host) : DEFAULT_HOST;
  const url = `http://${name}:${typeof port === "number" ? port : DEFAULT_PORT}`;
  return URL.canParse(url) ? url : `http://${DEFAULT_HOST}:${DEFAULT_PORT}`;
}

function readIfThere(file: string): string | null {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return null;
  }
}
