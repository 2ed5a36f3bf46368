import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { KubeConfig } from "./client-library.ts";
import type { KubernetesSettings } from "../../domain/config/types.ts";
import { messageOf } from "../../domain/errors.ts";
import { valueOfJson } from "../../domain/worker/json-text.ts";

const REQUEST_MS = 15_000;
/** What the client calls the context that it makes up for localhost:8080 when it finds no credentials. */
const MADE_UP_CONTEXT = "loaded-context";

/** The cluster did not answer, or said no. */
export class ClusterError extends Error {
  readonly status: number | null;

  constructor(message: string, status: number | null = null) {
    super(message);
    this.status = status;
  }

  /** Not final: an API server that has just started answers 403 until it has read its roles. */
  get isRefusal(): boolean {
    return [401, 403, 404].includes(this.status ?? 0);
  }
}

export function loadKubeconfig(context: string | null): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromDefault();
  } catch (error) {
    // After its first line, a YAML error quotes the file, credentials included.
    throw new ClusterError(`the kubeconfig cannot be read: ${messageOf(error).split("\n")[0]}`);
  }
  if (config.currentContext === MADE_UP_CONTEXT) {
    throw new ClusterError("there is no kubeconfig. Set KUBECONFIG, or run the daemon in the cluster");
  }
  if (context !== null) config.setCurrentContext(context);
  if (config.getCurrentContext() && config.getCurrentCluster()) return config;
  const known = config.contexts.map(({ name }) => name).join(", ") || "none";
  throw new ClusterError(`the kubeconfig has no context "${config.currentContext ?? ""}". It has: ${known}`);
}

export function placeIn(config: KubeConfig, { namespace }: KubernetesSettings) {
  const context = config.currentContext;
  return { context, namespace: namespace ?? config.getContextObject(context)?.namespace ?? "default" };
}

type Resource = "jobs" | "pods" | "secrets" | "events";

interface Call {
  name?: string;
  query?: Record<string, string>;
  body?: object;
  signal?: AbortSignal;
}

/**
 * One namespace of one cluster. Objects travel as plain JSON with the client's credentials: its generated methods
 * silently drop each field that they do not know, which in a user's `pod` is a typo or a newer feature.
 */
export class ClusterApi {
  private loaded: KubeConfig | undefined;
  readonly context: string;
  readonly namespace: string;

  constructor(context: string, namespace: string) {
    this.context = context;
    this.namespace = namespace;
  }

  get config(): KubeConfig {
    return (this.loaded ??= loadKubeconfig(this.context));
  }

  /** The file may have new credentials or a new address, and the client keeps the first certificate that it used. */
  forgetConfig(): void {
    this.loaded = undefined;
  }

  async call<Reply>(method: string, resource: Resource, call: Call): Promise<Reply> {
    const signal = AbortSignal.any([AbortSignal.timeout(REQUEST_MS), ...(call.signal ? [call.signal] : [])]);
    const response = await this.open(method, resource, { ...call, signal });
    try {
      return JSON.parse(await text(response)) as Reply;
    } catch (error) {
      throw unreachable(error);
    }
  }

  /** Gives the body of a successful response as it comes. */
  async open(method: string, resource: Resource, { name, query, body, signal }: Call): Promise<IncomingMessage> {
    try {
      const group = resource === "jobs" ? "apis/batch/v1" : "api/v1";
      const server = this.config.getCurrentCluster()?.server ?? "";
      const url = `${server}/${group}/namespaces/${this.namespace}/${resource}${name ? `/${name}` : ""}`;
      const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
      const json = body ? JSON.stringify(body) : "";
      // Without a length, the body of a DELETE goes unread, and a Job's pod and Secret are left as orphans.
      const headers = { "content-type": type, "content-length": Buffer.byteLength(json), "user-agent": "adispatchd" };
      const options: RequestOptions = { method, signal, headers };
      await this.config.applyToHTTPSOptions(options);
      const request = url.startsWith("https:") ? httpsRequest : httpRequest;
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request(`${url}?${new URLSearchParams(query)}`, options, resolve)
          .on("error", reject)
          .end(json);
      });
      const status = response.statusCode ?? 0;
      if (status < 300) return response;
      throw new ClusterError(complaintIn(await text(response)) ?? `the API server answered ${status}`, status);
    } catch (error) {
      const failure = unreachable(error);
      if (failure.status === null || failure.status === 401) this.forgetConfig();
      throw failure;
    }
  }
}

function complaintIn(body: string): string | undefined {
  return valueOfJson<{ message?: string } | null>(body)?.message;
}

export function unreachable(error: unknown): ClusterError {
  return error instanceof ClusterError ? error : new ClusterError(`no answer from the cluster: ${messageOf(error)}`);
}

/** For `.catch`: this status is an answer, not a failure. */
export const tolerate = (status: number) => (error: unknown) => {
  if (error instanceof ClusterError && error.status === status) return null;
  throw error;
};
