// A real cluster of one node, in network, mount and pid namespaces of its own. It needs root and install.sh.
import { execFile, execFileSync, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { request } from "node:https";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { until } from "../support/project.ts";

export const IMAGE = "localhost/busybox:test";
/** With this machine's git, shell and GNU tools, as deploy/worker.Dockerfile has them. */
export const GIT_IMAGE = "localhost/git:test";
export const NAMESPACE = "adispatch-workers";
export const DEPLOY = join(import.meta.dirname, "../../deploy");
const TOOLS = join(process.env.ADISPATCH_TEST_KUBERNETES ?? "/tmp/adispatch-kubernetes", "bin");
const CGROUPS = "/sys/fs/cgroup";

const pathOf = (kind: string) => `/${kind === "jobs" ? "apis/batch" : "api"}/v1/namespaces/${NAMESPACE}/${kind}`;

export class Cluster {
  dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "adispatch-cluster-")));
  /** The daemon's service account, with the rights that deploy/rbac.yaml gives it. */
  kubeconfig = join(this.dir, "daemon.yaml");
  private env = { PATH: `${TOOLS}:${process.env.PATH}:/usr/sbin:/sbin`, HOME: this.dir, IMAGE };
  private admin = randomBytes(16).toString("hex");
  private node;
  private relay = createServer({ noDelay: true }, (from) => {
    pipeline(from, connect(join(this.dir, "api.sock")), from, () => {});
  });

  async start() {
    if (!fs.existsSync(join(TOOLS, "kubelet"))) throw new Error("Run `sh test/kubernetes/install.sh` first.");
    await once(this.relay.listen(0, "127.0.0.1"), "listening");
    const { port } = this.relay.address();
    const { admin } = this;
    fs.writeFileSync(join(this.dir, "tokens.csv"), `${admin},admin,admin,system:masters\n`);
    this.shell(`openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=test \
      -addext subjectAltName=IP:127.0.0.1`);
    this.writeKubeconfig("inside.yaml", 6443, admin);
    this.writeKubeconfig("admin.yaml", port, admin);
    this.buildImages();

    const namespaces = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const script = join(import.meta.dirname, "node.sh");
    // The cluster must not outlive a test process that is killed.
    this.node = spawn("setpriv", ["--pdeathsig", "KILL", "unshare", ...namespaces, "sh", script], {
      cwd: this.dir,
      env: this.env,
      stdio: ["ignore", "ignore", fs.openSync(join(this.dir, "node.log"), "w")],
    });
    await this.ready();
    await this.kubectl("apply", "-f", join(DEPLOY, "rbac.yaml"));
    const token = await this.kubectl("create", "token", "adispatchd", "-n", "adispatch");
    this.writeKubeconfig("daemon.yaml", port, token.trim());
    await until(() => this.request(`${pathOf("serviceaccounts")}/default`));
    await until(async () => !JSON.parse(await this.request("/api/v1/nodes/node")).spec.taints, "a ready node");
  }

  /** As the administrator, by default in the workers' namespace. */
  async kubectl(...args: string[]) {
    const options = { cwd: this.dir, env: this.env, maxBuffer: 1 << 28 };
    return (await promisify(execFile)("kubectl", ["--kubeconfig", "admin.yaml", ...args], options)).stdout;
  }

  /** As the administrator. It costs far less than kubectl, which matters to a test that polls. */
  async request(path: string, method = "GET") {
    const ca = fs.readFileSync(join(this.dir, "tls.crt"));
    const options = { method, ca, agent: false, headers: { authorization: `Bearer ${this.admin}` } };
    const [response] = await once(
      request(`https://127.0.0.1:${this.relay.address().port}${path}`, options).end(),
      "response",
    );
    const body = await text(response);
    if (response.statusCode >= 300) throw new Error(body);
    return body;
  }

  async list(kinds: string, labelSelector = "") {
    const query = new URLSearchParams({ labelSelector });
    const lists = await Promise.all(kinds.split(",").map((kind) => this.request(`${pathOf(kind)}?${query}`)));
    return lists.flatMap((list) => JSON.parse(list).items);
  }

  async create(object: object, ...how: string[]) {
    const file = join(this.dir, `${randomBytes(4).toString("hex")}.json`);
    fs.writeFileSync(file, JSON.stringify(object));
    await this.kubectl("create", ...how, "-f", file);
  }

  /** Removes what a test has left. */
  async clear() {
    for (const kind of ["jobs", "pods"]) {
      await this.request(`${pathOf(kind)}?propagationPolicy=Background&gracePeriodSeconds=1`, "DELETE");
    }
  }

  /** Kills the API server, and starts it again once `meanwhile` is done. */
  async outage(meanwhile: () => Promise<unknown>) {
    fs.writeFileSync(join(this.dir, "outage"), "");
    try {
      await until(() =>
        this.request("/readyz").then(
          () => false,
          () => true,
        ),
      );
      await meanwhile();
    } finally {
      fs.rmSync(join(this.dir, "outage"));
      await this.ready();
    }
  }

  /** Where the node keeps the `/work` of the pod that has this Secret. It needs no API server. */
  workspaceOf(jobName: string): string | undefined {
    const volumes = (pod: string) => join(this.dir, "kubelet/pods", pod, "volumes/kubernetes.io~empty-dir/work");
    const hosts = (pod: string) => join(this.dir, "kubelet/pods", pod, "etc-hosts");
    const pod = fs.readdirSync(join(this.dir, "kubelet/pods")).find((each) => {
      return fs.existsSync(hosts(each)) && fs.readFileSync(hosts(each), "utf8").match(`\t${jobName}-\\w{5}\n`);
    });
    return pod && volumes(pod);
  }

  async stop() {
    const tasks = join(this.dir, "containerd/io.containerd.runtime.v2.task/k8s.io");
    if (this.node?.exitCode === null) {
      this.node.kill("SIGKILL");
      await once(this.node, "exit");
    }
    this.relay.close();
    // Control groups belong to no namespace, so those of the containers that just died would stay.
    for (const id of fs.existsSync(tasks) ? fs.readdirSync(tasks) : []) {
      const groups = ["", ...fs.readdirSync(CGROUPS)].map((controller) => join(CGROUPS, controller, "k8s.io", id));
      for (const group of groups) await until(() => !fs.existsSync(group) || fs.rmdirSync(group));
    }
    fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }

  private async ready() {
    await until(async () => this.node.exitCode !== null || this.request("/readyz"), "the API server");
    if (this.node.exitCode !== null) throw new Error(fs.readFileSync(join(this.dir, "node.log"), "utf8"));
  }

  private shell(script: string) {
    execFileSync("sh", ["-ec", script], { cwd: this.dir, env: this.env, stdio: "pipe" });
  }

  private writeKubeconfig(name: string, port: number, token: string) {
    const cluster = { server: `https://127.0.0.1:${port}`, "certificate-authority": join(this.dir, "tls.crt") };
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace: NAMESPACE } }],
      "current-context": "test",
    };
    fs.writeFileSync(join(this.dir, name), JSON.stringify(config));
  }

  /** IMAGE has nothing but busybox. It also serves as the pods' sandbox image, which is why it sleeps. */
  private buildImages() {
    this.shell(`mkdir -p root/bin root/tmp; chmod 1777 root/tmp; cp "$(command -v busybox)" root/bin
      for name in $(busybox --list); do [ -e "root/bin/$name" ] || ln -s busybox "root/bin/$name"; done
      tar -cf busybox.tar -C root .
      for name in git sh cat chmod dd head mkfifo rm sleep stat tail tar; do
        cp --remove-destination /usr/bin/$name root/bin; cp --parents -L $(ldd /usr/bin/$name | grep -o '/[^ ]*') root
      done
      tar -cf git.tar -C root .`);
    const manifest = Object.entries({ busybox: IMAGE, git: GIT_IMAGE }).map(([name, tag]) => {
      const digest = createHash("sha256").update(fs.readFileSync(join(this.dir, `${name}.tar`)));
      const config = {
        architecture: process.arch === "x64" ? "amd64" : process.arch,
        os: "linux",
        config: { Env: ["PATH=/bin"], Cmd: ["sh", "-c", "trap exit TERM; sleep 86400 & wait"] },
        rootfs: { type: "layers", diff_ids: [`sha256:${digest.digest("hex")}`] },
      };
      fs.writeFileSync(join(this.dir, `${name}.json`), JSON.stringify(config));
      return { Config: `${name}.json`, RepoTags: [tag], Layers: [`${name}.tar`] };
    });
    fs.writeFileSync(join(this.dir, "manifest.json"), JSON.stringify(manifest));
    this.shell("tar -cf image.tar manifest.json busybox.json busybox.tar git.json git.tar");
  }
}
