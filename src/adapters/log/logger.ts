import type { Logger } from "../../domain/ports/logger.ts";
import { safeJson, safeLine, styler, usesColour } from "./terminal-text.ts";

type Level = keyof Logger;
type Format = (level: Level, message: string, fields?: object) => string;

const LEVELS: Level[] = ["debug", "info", "warn", "error"];

/** Past this, lines are dropped: a reader that has stalled must not fill the daemon's memory. */
const MAX_UNWRITTEN_BYTES = 8 * 1024 * 1024;

export interface LogStream {
  isTTY?: boolean;
  writableLength?: number;
  write(text: string): unknown;
  on(event: "error", listener: () => void): unknown;
}

/** `$ADISPATCH_LOG_LEVEL` sets the least level that is written; the default is `info`. */
export function createLogger(stream: LogStream, env: NodeJS.ProcessEnv): Logger {
  const least = LEVELS.find((level) => level === env.ADISPATCH_LOG_LEVEL?.toLowerCase()) ?? "info";
  const format = stream.isTTY ? readableFormat(usesColour(stream, env)) : jsonFormat;
  // Losing the reader of the log is no reason to stop supervising runs.
  stream.on("error", () => {});

  const writer = (level: Level): Logger[Level] => {
    if (LEVELS.indexOf(level) < LEVELS.indexOf(least)) return () => {};
    return (message, fields) => {
      if ((stream.writableLength ?? 0) < MAX_UNWRITTEN_BYTES) stream.write(`${format(level, message, fields)}\n`);
    };
  };
  return { debug: writer("debug"), info: writer("info"), warn: writer("warn"), error: writer("error") };
}

const jsonFormat: Format = (level, msg, fields = {}) => {
  const head = { time: new Date().toISOString(), level, msg };
  const rest = Object.entries(fields).map(([key, value]) => [key, value instanceof Error ? value.stack : value]);
  try {
    // The head goes in twice: to come first, and so that no field replaces it.
    return safeJson(Object.assign({ ...head, ...Object.fromEntries(rest) }, head));
  } catch {
    return safeJson(head);
  }
};

function readableFormat(colour: boolean): Format {
  const styled = styler(colour);
  const labels = {
    debug: styled("dim", "debug: "),
    info: "",
    warn: styled("yellow", "warning: "),
    error: styled("red", "error: "),
  };
  return (level, message) =>
    `${styled("dim", new Date().toTimeString().slice(0, 8))} ${labels[level]}${safeLine(message)}`;
}
