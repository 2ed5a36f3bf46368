import type { Place } from "../place.ts";
import { IdentitiesFile, type WrittenIdentity } from "../schema/identities.ts";
import { ID } from "../schema/values.ts";
import type { Identity } from "../types.ts";
import { validate } from "../validate.ts";
import { Catalog } from "./catalog.ts";
import { mapEntries, pathFrom, requireExactlyOne } from "./values.ts";

export function resolveIdentities(root: Place, configDir: string): Catalog<Identity> {
  const at = root.key("identities");
  const identities = mapEntries(validate(IdentitiesFile, root).identities, at, ID, (written, here, id) =>
    resolveIdentity(id, written, here, configDir),
  );
  return new Catalog<Identity>("identity", root.document.file).addAll(identities, at);
}

function resolveIdentity(id: string, written: WrittenIdentity, at: Place, configDir: string): Identity {
  const common = { id, apiUrl: written.api_url?.replace(/\/$/, "") ?? null, apiVersion: written.api_version ?? null };
  if (written.type === "github_token") return { ...common, type: written.type, token: { env: written.token_env } };

  requireExactlyOne(written, ["private_key_env", "private_key_file"], at);
  return {
    ...common,
    type: written.type,
    appId: written.app_id,
    installationId: written.installation_id,
    privateKey: written.private_key_file
      ? { file: pathFrom(configDir, written.private_key_file) }
      : { env: written.private_key_env ?? "" },
  };
}
