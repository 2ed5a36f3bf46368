import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { messageOf } from "../../domain/errors.ts";
import type { RunScript, ScriptCall, ScriptResult } from "../../domain/ports/scripts.ts";
import { fromBytes, NO_CARRY, Redactor } from "../../domain/worker/redaction.ts";
import { PRIVATE_FILE, removeTree } from "../shared/local-files.ts";
import { exitOf } from "../shared/piped-script.ts";
import type { Environment } from "./environment.ts";
import { prepareCommand } from "./prepare-job.ts";
import { signalGroup } from "./processes.ts";
import { wrapScript } from "./wrapper.ts";

const DEFAULT_OUTPUT_BYTES = 16 * 1024;
const GRACE_MS = 2000;

export function createRunScript(baseEnv: Environment, knownSecrets: () => string[], shell: string): RunScript {
  return async (call, signal) => {
    const redactor = new Redactor(knownSecrets());
    let dir: string | undefined;
    try {
      dir = mkdtempSync(join(tmpdir(), "adispatch-check-"));
      const contextFile = join(dir, "context.json");
      writeFileSync(contextFile, JSON.stringify(call.context), { mode: PRIVATE_FILE });
      const variables = { ...baseEnv, ...call.env, ADISPATCH_CHECK_CONTEXT_FILE: contextFile };
      const prepared = prepareCommand(call, variables, call.cwd ?? dir);
      if ("problem" in prepared) throw new Error(prepared.problem);
      const { args, env } = wrapScript({ ...prepared, daemonPath: baseEnv.PATH });
      return await supervise({ shell, args, env, cwd: prepared.cwd }, call, redactor, signal);
    } catch (error) {
      const problem = `could not be started: ${redactor.text(messageOf(error))}`;
      return { exitCode: null, error: problem, stdout: "", stderr: "", truncated: false };
    } finally {
      // A leftover in the system's temporary folder is no reason to lose the answer.
      if (dir) await removeTree(dir).catch(() => {});
    }
  };
}

async function supervise(
  { shell, args, ...options }: { shell: string; args: string[]; env: NodeJS.ProcessEnv; cwd: string },
  { timeoutMs, maxOutputBytes = DEFAULT_OUTPUT_BYTES }: ScriptCall,
  redactor: Redactor,
  signal: AbortSignal | undefined,
): Promise<ScriptResult> {
  signal?.throwIfAborted();
  const child = spawn(shell, args, {
    ...options,
    argv0: "sh",
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "ignore", "pipe"],
  });
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  const group = child.pid;
  const stdout = capture(child.stdout as Readable, maxOutputBytes);
  const stderr = capture(child.stderr as Readable, maxOutputBytes);
  const statusPipe = child.stdio[4] as Readable;
  const status = capture(statusPipe, DEFAULT_OUTPUT_BYTES);
  const readExit = () => exitOf(status.bytes.split("\n").slice(0, -1), 0);

  let interruption: string | undefined;
  let killer: NodeJS.Timeout | undefined;
  const killSoon = () => (killer ??= setTimeout(signalGroup, GRACE_MS, group, "SIGKILL"));
  const interrupt = (why: string) => {
    if (readExit()) return;
    interruption ??= why;
    signalGroup(group, "SIGTERM");
    killSoon();
  };
  const cancel = () => interrupt("was cancelled");
  const timeout = setTimeout(interrupt, Math.min(timeoutMs, 2 ** 31 - 1), `timed out after ${timeoutMs} ms`);
  signal?.addEventListener("abort", cancel);
  // Something that outlives the script may hold its output open.
  statusPipe.once("data", killSoon);
  await once(child, "close");
  clearTimeout(timeout);
  clearTimeout(killer);
  signal?.removeEventListener("abort", cancel);

  const exit = readExit();
  const exitCode = !interruption && exit?.kind === "exited" ? exit.code : null;
  const death = `was terminated by signal ${exit?.kind === "signalled" ? exit.signal : "SIGKILL"}`;
  const text = ({ bytes, truncated }: ReturnType<typeof capture>) => {
    const { output, carry } = redactor.chunk(NO_CARRY, bytes);
    // What is held back at a cut may be the start of a secret.
    return fromBytes(truncated ? output : output + redactor.rest(carry));
  };
  return {
    exitCode,
    error: exitCode === null ? (interruption ?? death) : null,
    stdout: text(stdout),
    stderr: text(stderr),
    truncated: stdout.truncated || stderr.truncated,
  };
}

function capture(stream: Readable, maxBytes: number) {
  const captured = { bytes: "", truncated: false };
  stream.on("data", (chunk: Buffer) => {
    const room = maxBytes - captured.bytes.length;
    captured.truncated ||= chunk.length > room;
    captured.bytes += chunk.toString("latin1", 0, room);
  });
  return captured;
}
