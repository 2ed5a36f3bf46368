import type { Identity, Secret } from "../config/types.ts";

export interface IssuedSecret {
  /** The variable's name. */
  name: string;
  value: string;
  delivery: "env" | "file";
  /** Epoch ms, for a token that runs out. */
  expiresAt: number | null;
  /** The App identity that minted it for this job alone; `null` for a value that is passed as it is. */
  mintedBy: string | null;
}

export interface SecretScope {
  identities: Record<string, Identity>;
  /** `owner/name` of the workflow's repositories. A minted token is limited to them, if there are any. */
  repositories: string[];
}

/** Every failure is a `SourceError`. */
export interface Credentials {
  issue(name: string, secret: Secret, scope: SecretScope): Promise<IssuedSecret>;
  /** Ends a minted token. One that is already dead counts as revoked. */
  revoke(secret: IssuedSecret, scope: SecretScope): Promise<void>;
  /** The daemon's own secret values that it has read or obtained so far, for redaction. */
  known(): string[];
}
