// Apps, their tokens and users' tokens: who a request comes from, and what it may do.
import { generateKeyPairSync, type KeyObject, randomBytes, verify } from "node:crypto";
import type { Repo, World } from "./model.ts";

export type Permissions = Record<string, "read" | "write">;

export const USUAL_PERMISSIONS: Permissions = {
  metadata: "read",
  issues: "write",
  pull_requests: "write",
  contents: "write",
  checks: "read",
  statuses: "read",
  organization_projects: "write",
};

/** Thrown by a route to answer with an error. */
export class Refused extends Error {
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.headers = headers;
  }
}

export class Quota {
  limit = 5000;
  /** In the current hour. A test may set it, to use the quota up. */
  used = 0;
  /** Since the start. A 304 costs nothing. */
  spent = 0;
  resetAt = 0;
}

export interface Token {
  value: string;
  login: string;
  app: App | null;
  /** `null`: all that the installation or user has. */
  repos: Repo[] | null;
  permissions: Permissions | null;
  expiresAt: number;
  revoked: boolean;
  quotas: { core: Quota; graphql: Quota };
}

/** A GitHub App with its one installation. */
export class App {
  readonly login: string;
  /** PKCS#1, as GitHub hands it out. */
  readonly privateKey: string;
  readonly publicKey: KeyObject;
  /** The variable that `identity()` expects the key in. */
  readonly keyEnv: string;
  readonly tokens: Token[] = [];
  readonly quotas = { core: new Quota(), graphql: new Quota() };
  readonly slug: string;
  readonly appId: number;
  readonly installationId: number;
  readonly account: string;
  readonly repos: Set<Repo>;
  permissions: Permissions;

  constructor(
    slug: string,
    appId: number,
    installationId: number,
    account: string,
    repos: Set<Repo>,
    permissions: Permissions,
  ) {
    this.slug = slug;
    this.appId = appId;
    this.installationId = installationId;
    this.account = account;
    this.repos = repos;
    this.permissions = permissions;
    // Short, because a key of the real length takes a good part of a second to make.
    const keys = generateKeyPairSync("rsa", { modulusLength: 1024 });
    this.privateKey = keys.privateKey.export({ type: "pkcs1", format: "pem" }) as string;
    this.publicKey = keys.publicKey;
    this.login = `${slug}[bot]`;
    this.keyEnv = `${slug.toUpperCase().replace(/\W/g, "_")}_KEY`;
  }

  grant(repo: Repo) {
    this.repos.add(repo);
  }

  /** Tokens that are already out lose the repository too. */
  deny(repo: Repo) {
    this.repos.delete(repo);
  }

  revokeTokens() {
    for (const token of this.tokens) token.revoked = true;
  }

  /** Its entry in identities.yaml. */
  identity() {
    const { appId: app_id, installationId: installation_id, keyEnv: private_key_env } = this;
    return { type: "github_app", app_id, installation_id, private_key_env };
  }
}

export class Accounts {
  readonly apps: App[] = [];
  readonly tokens = new Map<string, Token>();
  private readonly world: World;

  constructor(world: World) {
    this.world = world;
  }

  addUserToken(login: string): string {
    const value = `ghp_${randomBytes(18).toString("hex")}`;
    const quotas = { core: new Quota(), graphql: new Quota() };
    const limits = { repos: null, permissions: null, expiresAt: Infinity, revoked: false };
    this.tokens.set(value, { value, login, app: null, quotas, ...limits });
    return value;
  }

  mint(app: App, wanted: { repositories?: string[]; permissions?: Permissions }): Token {
    const installed = [...app.repos].filter((repo) => repo.owner === app.account);
    const repos = wanted.repositories?.map((name) => installed.find((repo) => repo.name === name));
    if (repos?.includes(undefined)) {
      throw new Refused(422, "There is at least one repository that does not exist or is not accessible.");
    }
    const permissions = wanted.permissions ?? null;
    if (!Object.entries(permissions ?? {}).every(([name, level]) => allows(app.permissions, name, level))) {
      throw new Refused(422, "The permissions requested are not granted to this installation.");
    }
    const value = `ghs_${app.appId}_${[30, 270, 64].map((size) => randomBytes(size).toString("base64url")).join(".")}`;
    const token = {
      value,
      login: app.login,
      app,
      repos: repos?.length ? repos : null,
      permissions: permissions && { metadata: "read" as const, ...permissions },
      expiresAt: Math.floor(this.world.now() / 1000) * 1000 + 3_600_000,
      revoked: false,
      quotas: app.quotas,
    };
    app.tokens.push(token);
    this.tokens.set(value, token);
    return token;
  }

  byToken(value: string): Token {
    const token = this.tokens.get(value);
    if (!token || token.revoked || token.expiresAt <= this.world.now()) throw new Refused(401, "Bad credentials");
    return token;
  }

  byJwt(jwt: string): App {
    const [header, payload, signature = ""] = jwt.split(".");
    const [{ alg }, { iss, iat, exp }] = [header, payload].map(decoded);
    const app = this.apps.find(({ appId }) => String(appId) === String(iss));
    const signed = Buffer.from(`${header}.${payload}`);
    if (alg !== "RS256" || !app || !verify("sha256", signed, app.publicKey, Buffer.from(signature, "base64url"))) {
      throw new Refused(401, "A JSON web token could not be decoded");
    }
    const now = this.world.now() / 1000;
    if (!(iat <= now)) throw new Refused(401, "'Issued at' claim ('iat') must be a time in the past");
    if (!(exp > now)) throw new Refused(401, "'Expiration time' claim ('exp') must be a time in the future");
    if (exp > now + 600) throw new Refused(401, "'Expiration time' claim ('exp') is too far in the future");
    return app;
  }
}

function decoded(part = "") {
  try {
    return JSON.parse(Buffer.from(part, "base64url").toString()) ?? {};
  } catch {
    return {};
  }
}

function allows(permissions: Permissions, name: string, level: string) {
  return permissions[name] === "write" || permissions[name] === level;
}

function isInstalledOn(token: Token, repo: Repo) {
  return token.app.repos.has(repo) && (token.repos?.includes(repo) ?? true);
}

export function canSee(token: Token, repo: Repo): boolean {
  return repo.isPublic || (token.app ? isInstalledOn(token, repo) : repo.roleOf(token.login) !== "none");
}

export function hasPermission(token: Token, name: string, level: "read" | "write"): boolean {
  return (
    !token.app ||
    [token.app.permissions, token.permissions ?? token.app.permissions].every((granted) => allows(granted, name, level))
  );
}

/** A repository that the token may not see is a 404; a missing right on one that it sees is a 403. */
export function demand(token: Token, repo: Repo, name: string, level: "read" | "write" = "read") {
  if (!canSee(token, repo)) throw new Refused(404, "Not Found");
  if (level === "read" && repo.isPublic) return;
  const allowed = token.app
    ? isInstalledOn(token, repo) && hasPermission(token, name, level)
    : level === "read" || repo.roleOf(token.login) !== "read";
  if (allowed) return;
  const headers = { "x-accepted-github-permissions": `${name}=${level}` };
  throw new Refused(403, "Resource not accessible by integration", headers);
}
