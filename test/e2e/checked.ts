// Daemons whose every reply is held to the OpenAPI description, with no key more or less.
import Ajv from "ajv/dist/2020.js";
import { afterAll, beforeAll, expect } from "vitest";
import { describeApi } from "../../src/adapters/http/openapi.ts";
import { ROUTES } from "../../src/adapters/http/routes.ts";
import { Project, type RunningDaemon } from "../support/project.ts";

export const API_DESCRIPTION = describeApi(ROUTES, "test");

// The description leaves room for keys that a later version adds. This version must have none.
// An object with no declared key at all is free-form.
const closed = (_, shape) =>
  shape?.type === "object" && Object.keys(shape.properties ?? {}).length > 0
    ? { additionalProperties: false, ...shape }
    : shape;
const ajv = new Ajv({
  strict: false,
  validateSchema: false,
  meta: false,
  inlineRefs: false,
  code: { optimize: false },
});
ajv.addSchema(JSON.parse(JSON.stringify({ components: API_DESCRIPTION.components }, closed)), "api");

function holdToDescription(method: string, path: string, { status, body }) {
  const fits = (template) => new RegExp(`^${template.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(`/api/v1${path}`);
  const [, operations] = Object.entries(API_DESCRIPTION.paths).find(([template]) => fits(template)) ?? [];
  const reference =
    status >= 400
      ? "#/components/schemas/ErrorReply"
      : operations[method.toLowerCase()].responses[status].content["application/json"].schema.$ref;
  if (!ajv.validate(`api${reference}`, body)) throw new Error(`${method} ${path}: ${JSON.stringify(ajv.errors)}`);
}

export async function start(project: Project, ...flags: string[]): Promise<RunningDaemon> {
  const daemon = await project.start(...flags);
  const request = daemon.request.bind(daemon);
  daemon.request = async (method, path, body) => {
    const reply = await request(method, path, body);
    holdToDescription(method, path, reply);
    return reply;
  };
  return daemon;
}

/** One daemon for all tests of a file, which therefore each use workflows and items of their own. */
export function sharedDaemon(prepare: (project: Project) => unknown) {
  const shared = {} as { project: Project; daemon: RunningDaemon };
  beforeAll(async () => {
    shared.project = new Project();
    await prepare(shared.project);
    shared.daemon = await start(shared.project);
  });
  afterAll(async () => {
    await shared.project.remove();
    expect(shared.daemon.log.filter((line) => line.raw || /actor failed/.test(line.msg))).toEqual([]);
  });
  return shared;
}

/** Starts a run by hand, and gives its detail once it has ended. */
export async function runToEnd(daemon: RunningDaemon, workflow: string, body: object = {}) {
  return daemon.waitForRun(await daemon.startRun(workflow, body));
}

export const isRunning = (run) => run.status === "running";

/** Such as "409 lock_conflict". */
export async function refusal(daemon: RunningDaemon, method: string, path: string, body: object = {}) {
  const reply = await daemon.request(method, path, method === "GET" ? undefined : body);
  return `${reply.status} ${reply.body.error?.code}`;
}

export const actionsOf = (run) => run.actions.map(({ name, status, attempts }) => `${name} ${status} ${attempts}`);
export const payloadsOf = (run, type: string) => run.events.filter((it) => it.type === type).map((it) => it.payload);

/** Collects the frames of the event stream until the daemon ends. */
export async function listen(daemon: RunningDaemon, query = "", headers = {}): Promise<any[]> {
  const response = await fetch(`${daemon.url}/api/v1/events${query}`, { headers });
  const frames = [];
  const collect = async () => {
    let rest = "";
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + text).split("\n");
      rest = lines.pop();
      for (const line of lines) if (line.startsWith("data: ")) frames.push(JSON.parse(line.slice("data: ".length)));
    }
  };
  collect().catch(() => {});
  return frames;
}
