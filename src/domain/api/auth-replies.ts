import { type } from "arktype";
import { ROLES } from "../roles.ts";
import { details, text } from "./shared-shapes.ts";

const role = type.enumerated(...ROLES);
const via = type("'password' | 'trusted_header' | 'token' | 'link' | 'cli' | 'control_token'");

export const Me = type({
  mode: "'none' | 'token' | 'password' | 'trusted_header'",
  readRequiresLogin: "boolean",
  user: text,
  role: role.or("null"),
  /** Only a session expires, and only a session can log out. */
  expiresAt: text,
  /** Why the request's credentials were not accepted. */
  error: type({ code: "string", message: "string" }).or("null"),
});
export type Me = typeof Me.infer;

export const AuditEntry = type({
  time: "string",
  user: "string",
  role,
  via,
  /** `null` for a command that works on the data directory itself. */
  address: text,
  /** A request's method and path, or `login`, `logout`, `token create` or `token revoke`. */
  action: "string",
  input: details,
  /** The error code, if the daemon turned it down. */
  error: text,
});
export type AuditEntry = typeof AuditEntry.infer;

export const AuditTrail = type({ entries: AuditEntry.array() });
export type AuditTrail = typeof AuditTrail.infer;
