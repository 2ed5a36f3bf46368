// Small stand-ins for the ports behind the API, served by the real server on a free port.
import { request } from "node:http";
import { onTestFinished, vi } from "vitest";
import { createAccess } from "../../src/adapters/auth/access.ts";
import { serveApi } from "../../src/adapters/http/server.ts";
import { resolveAuth } from "../../src/domain/config/resolve/auth.ts";
import { Place } from "../../src/domain/config/place.ts";
import { describeMachines } from "../../src/machines/describe.ts";
import { scratchDir } from "../support/scratch.ts";

export const AT = "2026-05-01T10:00:00.000Z";
export const RUN_ID = "run-20260501T100000000Z-3fa85f64";

const nulls = (names) => Object.fromEntries(names.split(" ").map((name) => [name, null]));

export const aRun = (fields = {}) => ({
  ...nulls("scheduledFor identity finalReason resultOutcome statusMessage progress completionHook retryBlockHook"),
  ...nulls("lifecycleStatus command workspacePath pid error blockId blockGeneration finalizingAt question approvedAt"),
  ...nulls("step pullRequest continues"),
  usage: nulls("costUsd inputTokens outputTokens"),
  id: RUN_ID,
  workflowId: "coder",
  workflowName: "Coder",
  triggerType: "source",
  sourceId: "issues",
  sourceItemKey: "issues:7",
  sourceUrl: "file:///issues/7.md",
  itemTitle: "Add a login form",
  lockKey: "item:issues:7",
  parameters: {},
  status: "completed",
  active: false,
  finalStatus: "completed",
  businessResult: "success",
  resultMessage: "Done",
  exitCode: 0,
  countedTechnicalFailure: false,
  definitionHash: "d",
  configVersion: 1,
  configHash: "h",
  createdAt: AT,
  startedAt: AT,
  finishedAt: "2026-05-01T10:01:30.000Z",
  updatedAt: AT,
  ...fields,
});

export const anEvent = (id, fields = {}) => ({
  id,
  runId: RUN_ID,
  sequence: id,
  timestamp: AT,
  origin: "worker",
  type: "status",
  payload: {},
  ...fields,
});

export const action = {
  ...nulls("externalKey effect"),
  id: 12,
  runId: RUN_ID,
  hook: "on_success",
  ordinal: 0,
  type: "shell",
  name: "announce",
  config: { type: "shell", env: { API_TOKEN: "hunter2", REGION: "eu" } },
  status: "failed",
  halted: true,
  attempts: 3,
  lastError: { code: "exit", message: "exited with 1", retryable: true },
  createdAt: AT,
  updatedAt: AT,
  attemptsDetail: [],
};

export const block = {
  ...nulls("sourceUrl clearedAt clearedBy clearedRunId"),
  id: 3,
  workflowId: "coder",
  workflowName: "Coder",
  itemKey: "issues:7",
  reason: "3 technical failures",
  runId: RUN_ID,
  failureCount: 3,
  generation: 1,
  lastStatus: "crashed",
  affectedRunIds: [RUN_ID],
  active: true,
  createdAt: AT,
};

const notification = {
  ...nulls("lastError nextAttemptAt deliveredAt"),
  id: 1,
  eventType: "retry_block_created",
  text: "Blocked",
  payload: {},
  deliveryState: "pending",
  attempts: 0,
  createdAt: AT,
  deliveries: [],
};

const trigger = { type: "source", sources: ["issues"] };
const limits = { enabled: true, priority: 0, maxConcurrent: 2 };
const workflow = {
  ...nulls("maxConcurrentPerSource identity cron lastPlanning restraint"),
  budget: nulls("perRunUsd perDayUsd"),
  ...limits,
  id: "coder",
  name: "Coder",
  file: "workflows/coder.yaml",
  configured: limits,
  overrides: {},
  trigger,
  activeRuns: 1,
  activeBlocks: 1,
  parameters: {},
  execute: {
    type: "shell",
    command: "code.sh",
    args: ["--token=hunter2"],
    workingDirectory: "/w",
    timeout: nulls("maxDurationMs idleTimeoutMs"),
    secrets: [],
  },
  secrets: [],
  hasFilter: false,
  hasShellFilter: false,
  conditions: { workflow: [], item: [], shellFilter: null },
  maxTechnicalFailures: 3,
};

export const dryRun = (error = null) => ({
  workflowId: "coder",
  name: "Coder",
  trigger,
  generatedAt: AT,
  enabled: true,
  workflowPriority: 0,
  capacity: { global: { active: 0, max: 5 }, workflow: { active: 0, max: 2 } },
  gate: { canStartAutomatically: true, reason: null },
  conditions: [],
  source: { sourceId: "issues", polled: 1, filter: null, pushdown: null, error, sources: [] },
  candidates: [
    {
      ...nulls("createdAt matchedPriorityRule filter shellFilter runId blockId"),
      workflowId: "coder",
      sourceId: "issues",
      itemId: "7",
      itemKey: "issues:7",
      url: "u",
      title: "Add a login form",
      workflowPriority: 0,
      itemPriority: 0,
      decision: "backoff",
      reason: "waits 30s",
      itemConditions: [],
    },
  ],
  cron: null,
  notes: [],
  summary: { candidates: 1, wouldStart: 0, pendingChecks: 0, notStartable: 1 },
  hooks: { onResult: [], technical: {} },
  secrets: [],
});

const readiness = { ready: true, checks: { database: true, recovery: true, scheduler: true, shuttingDown: false } };
const counts = { activeBlocks: 1, failedActions: 0, notifications: { pending: 1, delivered: 0, failed: 0 } };
const status = {
  startedAt: AT,
  time: AT,
  readiness,
  scheduler: {
    state: "running",
    ready: true,
    paused: false,
    draining: false,
    stopping: false,
    pollingIntervalMs: 30_000,
    lastPlanningStep: null,
  },
  limits: { maxConcurrent: 5, configuredMaxConcurrent: 5, override: null },
  usage: {
    activeRuns: 1,
    slotsUsed: 1,
    supervisedRuns: 1,
    recoveryPending: 0,
    byWorkflow: { coder: { active: 1, max: 2 } },
  },
  counts,
  config: { version: 1, hash: "h", loadedAt: AT, configDir: "/c" },
  retention: { lastRunAt: null, deletedRuns: { successful: 0, failed: 0, blocked: 0 }, errors: [] },
  storage: { writable: true, error: null },
  sources: [],
  quotas: [],
  restraints: [],
  pausedCredentials: [],
};

const columns = ["title", "labels"].map((field) => ({ field, label: field, link: null, type: "string" }));
const view = { id: "board", title: "Board", sources: ["issues"] };
const config = {
  server: { allowedHosts: ["box.example", "Proxy.example:443"] },
  notifications: { channels: [{ id: "chat", type: "webhook", on: [], url: "https://chat.example/hunter2" }] },
  sources: {},
  workflows: { coder: { execute: { env: action.config.env } } },
  views: { board: { ...view, file: "v.yaml", columns, sort: [], filter: null, groupByFirst: false, sections: [] } },
};

const actor = { id: "system", machine: "system", parent: null, runId: null, state: "open", leaves: ["open"] };

const spied = (port) => Object.fromEntries(Object.entries(port).map(([name, method]) => [name, vi.fn(method)]));

const nowhere = new Place({ file: "config.yaml", lineOf: () => null }, { errors: [], warnings: [] });

/** `auth` is as in config.yaml. */
export function fakePorts({ auth = {}, env = {} } = {}) {
  let settings = resolveAuth(auth, nowhere);
  const setAuth = (written) => (settings = resolveAuth(written, nowhere));
  const state = { runs: [aRun()], events: [anEvent(1)], stdout: "hello\n", stderr: "", listeners: new Set() };
  const daemon = spied({
    readiness: () => readiness,
    status: async () => status,
    metrics: async () => [],
    subscribe(listener) {
      state.listeners.add(listener);
      return () => state.listeners.delete(listener);
    },
    pause: async () => {},
    resume: async () => {},
    overrideMaxConcurrent: async () => {},
    drain: async () => [RUN_ID],
    cancelAll: async () => [RUN_ID],
    config: () => ({ ...config, auth: settings }),
    overrides: () => ({ global: {}, workflows: {} }),
    configFiles: () => [{ file: "config.yaml", content: "" }],
    validateConfig: () => ({ ok: true, errors: [], warnings: [], hash: "h" }),
    reloadConfig: async () => ({
      ok: true,
      version: 2,
      hash: "i",
      changed: true,
      diff: { workflows: { added: ["greet"], removed: [], changed: [] } },
      resetOverrides: [],
      warnings: [],
    }),
    workflows: async () => [workflow],
    workflow: async () => ({ ...workflow, diagnosis: null, filter: null, hooks: { on_success: [action.config] } }),
    overrideWorkflow: async () => workflow,
    dryRun: async () => dryRun(),
    why: async (itemKey) => ({ itemKey, item: null, error: "gone", workflows: dryRun().candidates, history: [] }),
    parameterOptions: async () => ({ options: [], fetchedAt: AT, cached: false, allowCustom: false }),
    start: async () => state.runs[0],
    cancel: async () => state.runs[0],
    retryRecovery: async () => state.runs[0],
    isRunningHooks: () => false,
    retryAction: async () => action,
    skipAction: async () => action,
    clearBlock: async () => ({ block, runId: null }),
    retryNotification: async () => ({ notification, requeued: true }),
    noteUserAction: async () => {},
    machines: describeMachines,
    actors: async () => [actor],
    actor: async () => ({ ...actor, context: { env: action.config.env }, deadlines: [], transitions: [] }),
    viewItems: async () => ({
      view,
      columns,
      rows: [
        {
          key: "issues:7",
          sourceId: "issues",
          itemId: "7",
          url: "u",
          lastRunId: null,
          cells: [
            { value: "Add a login form", known: true },
            { value: null, known: false },
          ],
        },
      ],
      errors: [],
      warnings: [],
      filterUnknown: 0,
      truncated: false,
      fetchedAt: AT,
      cached: false,
    }),
  });
  const history = spied({
    async runs({ idPrefix = "", workflowIds, offset, limit }) {
      const runs = state.runs
        .filter(({ id }) => id.startsWith(idPrefix) || id.slice(-8).startsWith(idPrefix))
        .filter(({ workflowId }) => workflowIds?.includes(workflowId) ?? true);
      return { runs: runs.slice(offset, offset + limit), total: runs.length };
    },
    run: async (id) => state.runs.find((run) => run.id === id) ?? null,
    document: async () => null,
    actions: async () => [action],
    failedActions: async () => [{ action, run: state.runs[0] }],
    events: async (_, after, limit) => state.events.filter((event) => event.sequence > after).slice(0, limit),
    eventsAfter: async (after, runId, limit) =>
      state.events.filter((event) => event.id > after && (!runId || event.runId === runId)).slice(0, limit),
    lastEventId: async () => state.events.at(-1)?.id ?? 0,
    transitions: async () => [],
    activity: async () => ({ from: AT, periodMs: 1000, periods: [] }),
    notableRuns: async () => ({ runs: state.runs, total: state.runs.length }),
    spend: async () => [{ workflowId: "coder", costUsd: 1.5, inputTokens: 10, outputTokens: null, unknownRuns: 1 }],
    firings: async () => [],
    block: async () => block,
    activeBlocks: async () => [block],
    notifications: async () => [notification],
    counts: async () => counts,
  });
  const runOutput = spied({
    async readLog(_, stream, range) {
      const size = state[stream].length;
      const offset = range.tail ? Math.max(0, size - range.tail) : range.offset;
      const data = state[stream].slice(offset, offset + (range.limit ?? size));
      const nextOffset = offset + data.length;
      return { exists: true, offset, length: data.length, nextOffset, size, eof: nextOffset >= size, data };
    },
    logSizes: async () => ({
      stdout: { size: state.stdout.length, truncated: false },
      stderr: { size: state.stderr.length, truncated: false },
    }),
    readDocument: async () => ({ content: null, error: null }),
    listKept: async () => [{ path: "out/résumé 1.html", size: 4 }],
    openKept: async (_, path) => (path === "out/résumé 1.html" ? { size: 4, body: [Buffer.from("<hi>")] } : null),
  });
  const logger = spied({ debug() {}, info() {}, warn() {}, error() {} });
  const dataDir = scratchDir();
  const login = { ...createAccess({ dataDir, env, logger, settings: () => settings }), dataDir, setAuth };
  return { ...login, state, daemon, history, runOutput, logger, version: "1.2.3" };
}

export async function startApi(options) {
  const ports = fakePorts(options);
  const server = await serveApi({ ...ports, host: "127.0.0.1", port: 0 });
  ports.listenOn(server);
  onTestFinished(() => server.close());

  /** Through node:http, since fetch sets Host itself and tidies paths. */
  const open = (method, path, { body, headers = {} } = {}) =>
    new Promise((resolve, reject) => {
      const writing = method === "GET" ? {} : { "x-adispatch-request": "1", "content-type": "application/json" };
      const given = Object.entries({ ...writing, ...headers }).filter(([, value]) => value !== undefined);
      const full = /^\/(api|health|ready)/.test(path) ? path : `/api/v1${path}`;
      request(server.url, { method, path: full, headers: Object.fromEntries(given) }, resolve)
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body);
    });
  const call = async (...args) => {
    const response = await open(...args);
    const text = Buffer.concat(await response.toArray()).toString();
    const json = text && response.headers["content-type"]?.includes("json") ? JSON.parse(text) : undefined;
    return { status: response.statusCode, headers: response.headers, text, json, code: json?.error?.code };
  };
  const publish = (type, payload) => ports.state.listeners.forEach((listener) => listener({ type, payload }));
  return { ...ports, ...server, open, call, publish };
}
