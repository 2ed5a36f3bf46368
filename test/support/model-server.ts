// A scripted stand-in for the two model APIs that the agent CLIs call: Messages (claude) and Responses (codex).
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export type Reply =
  /** `answer` is the structured answer, in whichever way the API carries it. A string `input` is a free-form tool's. */
  | { text?: string; tool?: string; namespace?: string; input?: object | string; answer?: object }
  | { status: number; error: object; headers?: Record<string, string> };

/** A list is played in order and its last reply repeats. */
export type ModelScript = Reply[] | ((request: ModelRequest) => Reply);
export interface ModelRequest {
  path: string;
  headers: Record<string, unknown>;
  body: any;
}

/** What every call reports: 1,000 tokens in, 400 of them cached, and 50 out. */
const CALL_TOKENS = { input: 1000, cached: 400, output: 50 };

function messagesEvents(reply, id: number, model: string) {
  const [name, input] = reply.answer ? ["StructuredOutput", reply.answer] : [reply.tool, reply.input];
  const blocks = [
    reply.text && [
      { type: "text", text: "" },
      { type: "text_delta", text: reply.text },
    ],
    name && [
      { type: "tool_use", id: `toolu_${id}`, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ],
  ].filter(Boolean);
  const { input: all, cached, output } = CALL_TOKENS;
  const usage = {
    input_tokens: all - cached,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: 0,
    output_tokens: 1,
  };
  return [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
    },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: name ? "tool_use" : "end_turn" }, usage: { output_tokens: output } },
    { type: "message_stop" },
  ];
}

function responsesEvents({ text, answer, tool, namespace, input }, id: number) {
  const say = (words) => ({ type: "message", role: "assistant", content: [{ type: "output_text", text: words }] });
  const call = { call_id: `call_${id}`, name: tool, namespace };
  const items = [
    text && say(text),
    answer && say(JSON.stringify(answer)),
    tool && typeof input === "string" && { type: "custom_tool_call", ...call, input },
    tool && typeof input !== "string" && { type: "function_call", ...call, arguments: JSON.stringify(input) },
  ].filter(Boolean);
  const usage = {
    input_tokens: CALL_TOKENS.input,
    input_tokens_details: { cached_tokens: CALL_TOKENS.cached },
    output_tokens: CALL_TOKENS.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: CALL_TOKENS.input + CALL_TOKENS.output,
  };
  return [
    { type: "response.created", response: { id: `resp_${id}` } },
    ...items.map((item, index) => ({
      type: "response.output_item.done",
      item: { id: `item_${id}_${index}`, ...item },
    })),
    { type: "response.completed", response: { id: `resp_${id}`, usage } },
  ];
}

/** Listens on a Unix socket, which a process in another network namespace can reach. */
export async function startModelServer(socket: string) {
  let script: ModelScript = [];
  let calls = 0;
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const path = incoming.url!.split("?")[0];
    if (incoming.method !== "POST" || !/\/(messages|responses)$/.test(path)) return void response.writeHead(404).end();
    const request = { path, headers: incoming.headers, body: await json(incoming).catch(() => ({})) };
    const reply = typeof script === "function" ? script(request) : (script[requests.length] ?? script.at(-1));
    requests.push(request);
    if ("status" in reply) {
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      return void response.end(JSON.stringify({ type: "error", error: reply.error }));
    }
    calls += 1;
    const events = path.endsWith("messages")
      ? messagesEvents(reply, calls, request.body.model)
      : responsesEvents(reply, calls);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  // Tells codex to fall back from WebSockets at once.
  server.on("upgrade", (_request, stream) => stream.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n"));
  await once(server.listen(socket), "listening");
  return {
    /** The model calls since `play`. */
    requests,
    play(next: ModelScript) {
      script = next;
      requests.length = 0;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
