/** `message` is a whole sentence for people; `fields` repeat its ids for programs. */
export type Logger = Record<"debug" | "info" | "warn" | "error", (message: string, fields?: object) => void>;

export const silentLogger: Logger = { debug() {}, info() {}, warn() {}, error() {} };
