// A GitHub emulator by other authors, as a check on what our own double assumes.
import { createEmulator } from "emulate";
import { freePort } from "./free-port.ts";

const TOKEN = "maintainer-token";

/** Has the repository acme/app, its admin `maintainer`, and the App `coder`. It knows no blockers and no GraphQL. */
export async function startGithubEmulator() {
  const [appId, installationId] = [4242, 77];
  const permissions = { metadata: "read", issues: "write", pull_requests: "write", contents: "write" };
  const installations = [{ installation_id: installationId, account: "acme", repository_selection: "all" }];
  const emulator = await createEmulator({
    service: "github",
    port: await freePort(),
    seed: {
      tokens: { [TOKEN]: { login: "maintainer", scopes: ["repo"] } },
      github: {
        users: [{ login: "maintainer" }],
        orgs: [{ login: "acme", members: [{ login: "maintainer", role: "admin" }] }],
        repos: [{ owner: "acme", name: "app", auto_init: true }],
        apps: [{ app_id: appId, slug: "coder", name: "Coder", permissions, installations }],
      },
    },
  });

  /** Calls `/repos/acme/app<path>` as the maintainer. */
  async function asMaintainer(method: string, path: string, body?: object) {
    const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
    const reply = await fetch(`${emulator.url}/repos/acme/app${path}`, { method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${await reply.text()}`);
    return reply.status === 204 ? null : reply.json();
  }
  await asMaintainer("PUT", "/collaborators/maintainer", { permission: "admin" });

  return {
    url: emulator.url,
    app: { slug: "coder", appId, installationId, keyEnv: "CODER_KEY" },
    /** Its entry in identities.yaml. */
    identity: { type: "github_app", app_id: appId, installation_id: installationId, private_key_env: "CODER_KEY" },
    env: { GITHUB_API_URL: emulator.url, CODER_KEY: emulator.generatedSecrets[0].value },
    asMaintainer,
    addIssue: async (title: string, labels: string[]) =>
      (await asMaintainer("POST", "/issues", { title, labels })).number,
    labelsOf: async (number: number) => (await asMaintainer("GET", `/issues/${number}`)).labels.map(({ name }) => name),
    commentsOf: async (number: number) =>
      (await asMaintainer("GET", `/issues/${number}/comments`)).map(({ body }) => body),
    close: () => emulator.close(),
  };
}
