export interface ScriptCall {
  command: string;
  args: string[];
  /** The content of the file that `ADISPATCH_CHECK_CONTEXT_FILE` names. */
  context: object;
  timeoutMs: number;
  /** Added to the base set. */
  env?: Record<string, string>;
  /** Default: a temporary directory. */
  cwd?: string;
  /** Per stream. Default: 16 KiB. */
  maxOutputBytes?: number;
}

export interface ScriptResult {
  /** `null` if it did not exit by itself; `error` then says what happened. */
  exitCode: number | null;
  error: string | null;
  stdout: string;
  stderr: string;
  truncated: boolean;
}

/** Runs a short script that only answers a question, so nothing is lost if it dies with the daemon. Never throws. */
export type RunScript = (call: ScriptCall, signal?: AbortSignal) => Promise<ScriptResult>;
