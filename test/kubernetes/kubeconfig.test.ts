import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ClusterApi, loadKubeconfig } from "../../src/adapters/kubernetes/api.ts";
import { runInPod } from "../../src/adapters/kubernetes/remote-command.ts";
import { scratchDir } from "../support/scratch.ts";

function kubeconfigFile() {
  const file = join(scratchDir(), "kubeconfig");
  vi.stubEnv("KUBECONFIG", file);
  onTestFinished(() => void vi.unstubAllEnvs());
  return file;
}

const kubeconfig = (server, token) =>
  JSON.stringify({
    clusters: [{ name: "test", cluster: { server, "insecure-skip-tls-verify": true } }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
  });

test("a kubeconfig that is not YAML is not quoted", () => {
  writeFileSync(kubeconfigFile(), "users:\n- user: { token: hunter2\n- name: [");
  expect(() => loadKubeconfig(null)).toThrow(/^the kubeconfig cannot be read: (?!.*hunter2)/s);
});

test.each([
  ["a request", (api) => api.call("GET", "pods", {})],
  ["a command", (api) => runInPod({ api, pod: "p", container: "keeper", signal: new AbortController().signal }, ":")],
])("after %s was refused its credentials, the next takes those that are in the file now", async (_, send) => {
  const seen = [];
  await using server = createServer((request, response) => {
    seen.push(request.headers.authorization);
    response.writeHead(401).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const [file, url] = [kubeconfigFile(), `http://127.0.0.1:${server.address().port}`];
  const api = new ClusterApi("test", "default");
  for (const token of ["old", "new"]) {
    writeFileSync(file, kubeconfig(url, token));
    await expect(send(api)).rejects.toThrow("401");
  }
  expect(seen).toEqual(["Bearer old", "Bearer new"]);
});
