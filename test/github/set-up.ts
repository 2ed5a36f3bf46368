import { onTestFinished } from "vitest";
import { createGithub } from "../../src/adapters/github/github.ts";
import { startGithubDouble } from "../support/github-double/index.ts";

export const OPEN = { state: "open", labels: [] };
export const OWN = { identity: null };
export const FRESH = { fresh: true };
export const MINUTE = 60_000;

export const labelUpdate = (add, remove = []) => ({ labels: { add, remove }, project: {}, fields: {} });
export const failureOf = (promise) =>
  promise.then(
    () => null,
    (error) => error,
  );

/** Stands still until it is moved, or until something waits for it: then it jumps to that instant. */
function jumpingClock() {
  let now = Date.parse("2030-01-01T00:00:00Z");
  return {
    now: () => now,
    advance: (ms) => void (now += ms),
    defer: (callback) => void setImmediate(callback),
    at(instant, callback) {
      const timer = setImmediate(() => {
        now = Math.max(now, instant);
        callback();
      });
      return () => clearImmediate(timer);
    },
  };
}

export const appIdentity = (app) => ({
  id: app.slug,
  type: "github_app",
  appId: app.appId,
  installationId: app.installationId,
  privateKey: { env: app.keyEnv },
  apiUrl: null,
  apiVersion: null,
});

export const sourceConfig = (fullName, identity, project = null) => {
  const [owner, repository] = fullName.split("/");
  return { id: repository, type: "github", vars: {}, owner, repository, identity, project };
};

/** The source `app` on acme/app. The Apps `reader` and `coder` see acme/app and acme/lib, but not acme/hidden. */
export async function setUp({ project = null, ...options } = {}) {
  const clock = jumpingClock();
  const double = await startGithubDouble({ clock, ...options });
  onTestFinished(() => double.close());
  const [repo, lib] = [double.addRepo("acme/app"), double.addRepo("acme/lib")];
  const [reader, coder] = [double.addApp("reader"), double.addApp("coder")];
  const hidden = double.addRepo("acme/hidden");
  repo.setRole("robot", "write");

  const env = { ...double.env(), ROBOT_TOKEN: double.addToken("robot") };
  const robot = { id: "robot", type: "github_token", token: { env: "ROBOT_TOKEN" }, apiUrl: null, apiVersion: null };
  const identities = { reader: appIdentity(reader), coder: appIdentity(coder), robot };
  const logs = [];
  const log = (message, fields) => logs.push({ message, ...fields });
  const github = createGithub({ clock, env, logger: { debug: log, info: log, warn: log, error: log } });
  const source = github.openSource(sourceConfig("acme/app", "reader", project), identities);

  return {
    clock,
    double,
    repo,
    lib,
    hidden,
    reader,
    coder,
    env,
    identities,
    logs,
    github,
    source,
    /** What the daemon does in one poll. Gives the items' fields by number. */
    async poll(groups, query = OPEN) {
      const fields = {};
      for (const item of await source.list(query)) fields[item.id] = (await source.resolve(item, groups)).fields;
      return fields;
    },
    /** What it does right before a start. */
    lastLook: async (issue, groups) => source.resolve(await source.get(`${issue.number}`), groups, FRESH),
    /** The requests that something makes. */
    async during(action) {
      const before = double.requests.length;
      await action();
      return double.requests.slice(before);
    },
  };
}
