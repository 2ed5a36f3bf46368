// The program behind fake-agents.ts. Its lines are cut-down copies of those in test/agents/streams.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";

const [dir, name, ...args] = process.argv.slice(2);
const prompt = readFileSync(0, "utf8");
const isClaude = name === "claude";
const print = (...lines) => lines.forEach((line) => writeFileSync(1, `${JSON.stringify(line)}\n`));
const resumed = isClaude
  ? args.find((arg) => arg.startsWith("--resume="))?.slice("--resume=".length)
  : args.at(-3) === "resume" && args.at(-2);
const sessionId = resumed || randomUUID();
const call = { name, args, prompt, cwd: process.cwd(), env: process.env, sessionId, resumed: Boolean(resumed) };
appendFileSync(`${dir}/calls.jsonl`, `${JSON.stringify(call)}\n`);

const totalsFile = `${dir}/conversations/${sessionId}`;
if (resumed && !existsSync(totalsFile)) {
  if (isClaude) {
    const errors = [`No conversation found with session ID: ${sessionId}`];
    print({ type: "result", is_error: true, errors, startup_failure_reason: "resume_target_not_found" });
  } else console.error(`Error: thread/resume: thread/resume failed: no rollout found for thread id ${sessionId}`);
  process.exit(1);
}

function take(candidate, index) {
  if (!prompt.includes(candidate.when ?? "")) return false;
  try {
    writeFileSync(`${dir}/taken-${index}`, "", { flag: candidate.repeat ? "w" : "wx" });
    return true;
  } catch {
    return false;
  }
}
const turn = JSON.parse(readFileSync(`${dir}/turns.json`, "utf8")).find(take);
if (!turn) throw new Error(`No turn is scripted for this prompt: ${prompt}`);

const { say, sh, answer, trouble, retryAt, costUsd = 0.01, inputTokens = 1000, outputTokens = 100 } = turn;
const before = resumed ? JSON.parse(readFileSync(totalsFile, "utf8")) : { cost: 0, input: 0, output: 0 };
const total = { cost: before.cost + costUsd, input: before.input + inputTokens, output: before.output + outputTokens };
writeFileSync(totalsFile, JSON.stringify(before));
const runCommand = () => spawnSync("sh", ["-c", `exec 2>&1; ${sh}`], { encoding: "utf8" });
const MESSAGES = {
  login: "unexpected status 401 Unauthorized",
  failed: "Something broke",
  usage_limit: "You hit your usage limit",
};

function playClaude() {
  const [id, reply] = [randomUUID(), (block, more) => ({ type: "assistant", message: { content: [block] }, ...more })];
  print(
    { type: "system", subtype: "init", session_id: sessionId, model: "fake" },
    { type: "stream_event", event: { type: "message_start", message: { id, usage: { input_tokens: inputTokens } } } },
    {
      type: "stream_event",
      api_message_id: id,
      event: { type: "message_delta", usage: { output_tokens: outputTokens } },
    },
  );
  if (say) print(reply({ type: "text", text: say }));
  if (sh) {
    print(reply({ type: "tool_use", name: "Bash", input: { command: sh } }));
    const { stdout, status } = runCommand();
    print({ type: "user", message: { content: [{ type: "tool_result", content: stdout, is_error: status !== 0 }] } });
  }
  const modelUsage = { fake: { inputTokens: total.input, outputTokens: total.output } };
  const result = {
    type: "result",
    subtype: "success",
    is_error: Boolean(trouble),
    total_cost_usd: total.cost,
    modelUsage,
  };
  if (!trouble) return print({ ...result, result: say ?? "", structured_output: answer });
  if (trouble === "budget")
    return print({ ...result, subtype: "error_max_budget_usd", errors: ["Reached maximum budget"] });
  const error = { login: "authentication_failed", usage_limit: "rate_limit", failed: "unknown" }[trouble];
  const api_error_params = { rate_limit_info: { resetsAt: retryAt && retryAt / 1000 } };
  print(reply({ type: "text", text: MESSAGES[trouble] }, { error, api_error_params }));
  print({ ...result, result: MESSAGES[trouble], terminal_reason: "api_error" });
}

function playCodex() {
  const message = (text) => ({ type: "item.completed", item: { type: "agent_message", text } });
  print({ type: "thread.started", thread_id: sessionId }, { type: "turn.started" });
  if (say) print(message(say));
  if (sh) {
    const item = { type: "command_execution", command: sh };
    print({ type: "item.started", item });
    const { stdout, status } = runCommand();
    print({ type: "item.completed", item: { ...item, aggregated_output: stdout, exit_code: status } });
  }
  if (trouble) {
    const format = { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" };
    const time = retryAt && new Date(retryAt).toLocaleString("en-US", format).replace(/(\d), (\d{4}),/, "$1th, $2");
    const advice = time ? `. Try again at ${time.replaceAll(/\s/g, " ")}.` : "";
    return print({ type: "turn.failed", error: { message: MESSAGES[trouble] + advice } });
  }
  if (answer) print(message(JSON.stringify(answer)));
  print({
    type: "turn.completed",
    usage: { input_tokens: total.input, cached_input_tokens: 0, output_tokens: total.output },
  });
}

if (turn.lines) writeFileSync(1, `${turn.lines.join("\n")}\n`);
else (isClaude ? playClaude : playCodex)();
writeFileSync(totalsFile, JSON.stringify(total));
process.exitCode = turn.exit ?? (trouble ? 1 : 0);
