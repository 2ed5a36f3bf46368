import { parseDocument } from "yaml";

const SERVER_BLOCK = /^\uFEFF?["']?server["']?\s*:.*(?:\r?\n(?:[ \t#}].*)?)*/m;

/** Reads `server` alone and puts up with errors: a daemon must stay reachable while its config is broken. */
export function configuredServer(configText: string): { host?: unknown; port?: unknown } {
  // An error further up can make the parser lose the keys below it, so it gets only this block.
  const document = parseDocument(SERVER_BLOCK.exec(configText)?.[0] ?? configText);
  return { host: document.getIn(["server", "host"]), port: document.getIn(["server", "port"]) };
}
