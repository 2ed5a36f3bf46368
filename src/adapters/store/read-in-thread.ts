import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";

/** As text, because the program is one bundled file. */
const READ = `
const { parentPort, workerData: { library, path, statements } } = require("node:worker_threads");
const database = new (require(library))(path, { timeout: 5000 });
database.exec("pragma query_only = on; begin");
parentPort.postMessage(statements.map(({ sql, args }) => database.prepare(sql).all(args)));
database.exec("rollback");
database.close();`;

/** Runs the statements in a thread that ends with them, so that a daemon which needs none pays no memory for it. */
export async function readInThread<Row>(
  path: string,
  statements: { sql: string; args: unknown[] }[],
): Promise<Row[][]> {
  const workerData = { library: createRequire(import.meta.url).resolve("libsql"), path, statements };
  const thread = new Worker(READ, { eval: true, execArgv: [], workerData });
  const [[rows]] = await Promise.all([once(thread, "message"), once(thread, "exit")]);
  return rows as Row[][];
}
