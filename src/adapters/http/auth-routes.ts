import type { H3Event } from "h3";
import type * as Api from "../../domain/api/replies.ts";
import type { Caller } from "../../domain/ports/access.ts";
import { invalidRequest } from "./input.ts";
import { route, type Services } from "./route.ts";

function describe({ daemon }: Services, { login, role, refusal }: Caller): Api.Me {
  const { mode, readRequiresLogin } = daemon.config().auth;
  return {
    mode,
    readRequiresLogin: mode !== "none" && readRequiresLogin,
    user: login?.user ?? null,
    role,
    expiresAt: login?.expiresAt ? new Date(login.expiresAt).toISOString() : null,
    error: refusal ? { code: refusal.code, message: refusal.message } : null,
  };
}

function setCookie(event: H3Event, cookie: string): void {
  event.res.headers.set("set-cookie", cookie);
}

function proofIn({ name, password, token }: { name?: string; password?: string; token?: string }) {
  if (token !== undefined && name === undefined && password === undefined) return { token };
  if (token === undefined && name !== undefined && password !== undefined) return { name, password };
  throw invalidRequest([{ path: "", message: "send either name and password, or token" }]);
}

export const authRoutes = [
  route({
    method: "GET",
    path: "/api/v1/auth/me",
    role: "public",
    reply: "Me",
    handle: (services, { caller }) => describe(services, caller),
  }),
  route({
    method: "POST",
    path: "/api/v1/auth/login",
    role: "public",
    body: "Login",
    reply: "Me",
    async handle(services, { body, visitor, event }) {
      const { login, cookie } = await services.access.logIn(visitor, proofIn(body));
      services.access.record(visitor, login, { action: "login", input: {}, error: null });
      setCookie(event, cookie);
      return describe(services, { login, role: login.role });
    },
  }),
  route({
    method: "POST",
    path: "/api/v1/auth/logout",
    role: "public",
    reply: "Me",
    handle(services, { caller: { login }, visitor, event }) {
      const { access } = services;
      setCookie(event, access.logOut(visitor).cookie);
      if (login?.expiresAt) access.record(visitor, login, { action: "logout", input: {}, error: null });
      return describe(services, access.identify(visitor));
    },
  }),
  route({
    method: "GET",
    path: "/api/v1/audit",
    role: "admin",
    query: "AuditQuery",
    reply: "AuditTrail",
    handle: async ({ access }, { query: { limit = 100, offset = 0 } }) => ({
      entries: await access.auditTrail({ limit, offset }),
    }),
  }),
];
