/** Which service is meant. */
export interface ServiceName {
  name: string;
  /** A system service starts at boot; a user's own needs no root. */
  scope: "system" | "user";
  /** Of its definition. */
  file: string;
}

/** How it runs. All paths are absolute. */
export interface Launch {
  node: string;
  /** The program and its global flags, to be followed by a command. */
  program: string[];
  startFlags: string[];
  configDir: string;
  dataDir: string;
  searchPath: string;
  envFile?: string;
  /** Only for a system service. */
  user?: string;
  group?: string;
}

/** Each command is a program with its arguments. */
export interface ServiceManager {
  defaultDir(scope: ServiceName["scope"]): string;
  extension: string;
  definition(service: ServiceName, launch: Launch): string;
  /** It takes a new definition only while the service is not loaded. */
  stopsToReload: boolean;
  /** Enables the service, and starts it anew. */
  start(service: ServiceName): string[][];
  stop(service: ServiceName): string[][];
  /** Once the definition is removed. */
  forget(service: ServiceName): string[][];
  query(service: ServiceName): string[];
  /** From what `query` printed. */
  stateIn(output: string): { state: string; pid: number | null };
  logHint(service: ServiceName, dataDir: string): string[];
}

/** Tells our definitions from those that must not be replaced or removed. */
export const MARK = "Written by adispatch service install.";
