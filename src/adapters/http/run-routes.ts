import { Readable } from "node:stream";
import { DAY } from "../../domain/duration.ts";
import { Refusal } from "../../domain/errors.ts";
import { itemKeyOfRef } from "../../domain/item-ref.ts";
import { neededSources } from "../../domain/needed-sources.ts";
import type { Daemon } from "../../domain/ports/daemon.ts";
import type { Stream } from "../../domain/ports/executor.ts";
import type { History } from "../../domain/ports/history.ts";
import type { RunOutput } from "../../domain/ports/run-files.ts";
import type { RunRecord } from "../../domain/records.ts";
import { invalidRequest } from "./input.ts";
import { streamReply } from "./reply.ts";
import { route } from "./route.ts";
import { readRunDetail, toRun } from "./run-shapes.ts";

export async function findRun(history: History, id: string): Promise<RunRecord> {
  const run = await history.run(id);
  if (!run) throw new Refusal("not_found", `There is no run "${id}". Retention may have removed it.`);
  return run;
}

function findItemKey(daemon: Daemon, ref: string): string {
  const [config, { workflows }] = [daemon.config(), daemon.overrides()];
  const needed = neededSources(config, ({ id, enabled }) => workflows[id]?.enabled ?? enabled);
  return itemKeyOfRef(ref, Object.values(config.sources), needed);
}

async function* wholeLog(output: RunOutput, runId: string, stream: Stream): AsyncGenerator<string> {
  for (let offset = 0; ;) {
    const slice = await output.readLog(runId, stream, { offset, limit: 256 * 1024 });
    yield slice.data;
    if (slice.eof || slice.length === 0) return;
    offset = slice.nextOffset;
  }
}

export const runRoutes = [
  route({
    method: "GET",
    path: "/api/v1/runs",
    role: "viewer",
    query: "RunsQuery",
    reply: "RunList",
    async handle({ daemon, history }, { query }) {
      const { workflow: workflowIds, status: statuses, item, limit = 50, offset = 0, ...rest } = query;
      const itemKey = item && findItemKey(daemon, item);
      const { runs, total } = await history.runs({ ...rest, workflowIds, statuses, itemKey, limit, offset });
      return { runs: runs.map(toRun), total, limit, offset };
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/activity",
    role: "viewer",
    reply: "Activity",
    handle: async ({ history }) => ({ ...(await history.activity(Date.now() - DAY)), to: new Date().toISOString() }),
  }),
  route({
    method: "GET",
    path: "/api/v1/runs/:id",
    role: "viewer",
    reply: "RunDetail",
    handle: async ({ history, runOutput }, { params }) =>
      readRunDetail(await findRun(history, params.id), history, runOutput),
  }),
  route({
    method: "GET",
    path: "/api/v1/runs/:id/events",
    role: "viewer",
    query: "EventsQuery",
    reply: "EventList",
    async handle({ history }, { params, query: { after = 0, limit = 1000 } }) {
      const run = await findRun(history, params.id);
      const found = await history.events(run.id, after, limit + 1);
      const events = found.slice(0, limit);
      return { events, hasMore: found.length > limit, nextAfter: events.at(-1)?.sequence ?? after };
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/runs/:id/logs",
    role: "viewer",
    query: "LogQuery",
    reply: "Log",
    async handle({ history, runOutput }, { params, query }) {
      const { stream = "stdout", tail, offset = 0, limit = 64 * 1024 } = query;
      if (tail !== undefined && ("offset" in query || "limit" in query)) {
        throw invalidRequest([{ path: "tail", message: "cannot be combined with offset or limit" }]);
      }
      // The run is read first, so that `eof` on an inactive run means that nothing more will come.
      const { id, active } = await findRun(history, params.id);
      const slice = await runOutput.readLog(id, stream, tail === undefined ? { offset, limit } : { tail });
      return { runId: id, active, stream, ...slice };
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/runs/:id/logs/download",
    role: "viewer",
    query: "LogFileQuery",
    reply: "application/octet-stream",
    async handle({ history, runOutput }, { params, query: { stream = "stdout" }, event }) {
      const { id } = await findRun(history, params.id);
      return streamReply(event, Readable.from(wholeLog(runOutput, id, stream), { objectMode: false }), {
        "content-type": "application/octet-stream",
        "content-disposition": `attachment; filename="${id}.${stream}.log"`,
      });
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/runs/:id/kept",
    role: "viewer",
    reply: "KeptFiles",
    async handle({ history, runOutput }, { params }) {
      const { id } = await findRun(history, params.id);
      const [files, report] = await Promise.all([runOutput.listKept(id), history.document(id, "kept")]);
      const totalBytes = files.reduce((sum, file) => sum + file.size, 0);
      return { runId: id, files, totalBytes, truncated: report?.truncated ?? false, report };
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/runs/:id/kept/**:path",
    role: "viewer",
    reply: "application/octet-stream",
    async handle({ history, runOutput }, { params: { id, path }, event }) {
      const segments = path.split("/");
      if (path.includes("\0") || segments.some((segment) => ["", ".", ".."].includes(segment))) {
        throw new Refusal("invalid_path", "The path must be one that the run's list of kept files gives.");
      }
      const run = await findRun(history, id);
      const file = await runOutput.openKept(run.id, path);
      if (!file) throw new Refusal("not_found", `Run ${run.id} kept no file "${path}".`);
      // Beside what a URL escapes, a header parameter may not hold these four.
      const name = encodeURIComponent(segments.at(-1)!).replace(/['()*]/g, (it) => `%${it.charCodeAt(0).toString(16)}`);
      return streamReply(event, Readable.from(file.body, { objectMode: false }), {
        "content-type": "application/octet-stream",
        "content-length": String(file.size),
        "content-disposition": `attachment; filename*=UTF-8''${name}`,
      });
    },
  }),
  route({
    method: "POST",
    path: "/api/v1/runs/:id/cancel",
    role: "operator",
    body: "Cancel",
    reply: "Cancelling",
    status: 202,
    async handle({ daemon }, { params, body }) {
      const run = await daemon.cancel(params.id, body.reason ?? null);
      return { runId: run.id, status: "cancelling" as const, run: toRun(run) };
    },
  }),
  route({
    method: "POST",
    path: "/api/v1/runs/:id/recovery/retry",
    role: "operator",
    body: "RecoveryRetry",
    reply: "RecoveryAccepted",
    status: 202,
    handle: async ({ daemon }, { params, body }) =>
      ({ accepted: true, run: toRun(await daemon.retryRecovery(params.id, body.assumeGone ?? false)) }) as const,
  }),
];
