import { Count, EnvName, FilePath, HttpUrl, matching, type } from "./values.ts";

const api = {
  "api_url?": HttpUrl,
  "api_version?": matching(/^\d{4}-\d{2}-\d{2}$/, "a REST API version, such as 2022-11-28"),
} as const;

const Identity = type({
  "+": "reject",
  type: "'github_app'",
  app_id: Count,
  installation_id: Count,
  "private_key_env?": EnvName,
  "private_key_file?": FilePath,
  ...api,
}).or({ "+": "reject", type: "'github_token'", token_env: EnvName, ...api });

// Null is what remains of the list when every entry is commented out.
export const IdentitiesFile = type({ "+": "reject", "identities?": type({ "[string]": Identity }).or("null") });

export type WrittenIdentity = typeof Identity.infer;
