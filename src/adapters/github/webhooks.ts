import { createHmac, timingSafeEqual } from "node:crypto";
import { bodyLimit, H3, serve } from "h3";
import { messageOf } from "../../domain/errors.ts";
import type { Logger } from "../../domain/ports/logger.ts";
import { opensTooDeep, TOO_DEEP } from "../../domain/worker/json-text.ts";
import { type Cue, cuesOf, type Delivery } from "./cues.ts";

/** GitHub sends nothing larger. */
const MAX_DELIVERY_BYTES = 25 * 1024 * 1024;

export interface WebhookListener {
  port: number;
  close(): Promise<void>;
}

/** A server with this one route, so that a tunnel to it exposes nothing else. */
export async function serveWebhooks(
  { host, port, secret }: { host: string; port: number; secret: string },
  onCue: (cue: Cue) => void,
  logger: Logger,
): Promise<WebhookListener> {
  const unsigned = () => answer(401, "The X-Hub-Signature-256 header is missing or was made with another secret.");

  async function receive(request: Request): Promise<Response> {
    const signature = /^sha256=([0-9a-f]{64})$/i.exec(request.headers.get("x-hub-signature-256") ?? "")?.[1];
    if (signature === undefined) return unsigned();
    const body = Buffer.from(await request.arrayBuffer());
    const expected = createHmac("sha256", secret).update(body).digest();
    if (!timingSafeEqual(expected, Buffer.from(signature, "hex"))) return unsigned();

    const event = request.headers.get("x-github-event") ?? "";
    let cues: Cue[];
    try {
      cues = cuesOf(event, deliveryIn(body.toString(), request.headers.get("content-type")));
    } catch (error) {
      return answer(400, `The body is not a GitHub event: ${messageOf(error)}`);
    }
    logger.debug("Received a GitHub webhook.", { event, delivery: request.headers.get("x-github-delivery") });
    cues.forEach(onCue);
    return answer(202, "Accepted.");
  }

  const app = new H3().post("/github", ({ req }) => receive(req), { middleware: [bodyLimit(MAX_DELIVERY_BYTES)] });
  const server = serve(app, { hostname: host, port, manual: true, silent: true, gracefulShutdown: false });
  try {
    await server.serve();
    await server.ready();
  } catch (error) {
    throw new Error(`Cannot listen for webhooks on ${host}:${port}: ${messageOf(error)}. Change "webhooks".`);
  }
  return { port: Number(new URL(server.url!).port || 80), close: () => server.close(true) };
}

/** A repository's webhook is form-encoded unless its owner chose JSON. */
function deliveryIn(text: string, contentType: string | null): Delivery {
  const isForm = contentType?.startsWith("application/x-www-form-urlencoded");
  const json = (isForm && new URLSearchParams(text).get("payload")) || text;
  if (opensTooDeep(json)) throw new Error(`it ${TOO_DEEP}.`);
  return JSON.parse(json);
}

function answer(status: number, message: string): Response {
  return Response.json({ message }, { status });
}
