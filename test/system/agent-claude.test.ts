import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ANSWER } from "../agents/support.ts";
import { installAgentClis, MADE_UP_KEY } from "../support/real-agents.ts";
import { agentUnderTest, PRIVATE, write } from "./agent-support.ts";

beforeAll(() => void installAgentClis(), 600_000);

const answer = { answer: ANSWER };
const bash = (command) => ({ tool: "Bash", input: { command } });
const refusal = (status, type, message, headers = {}) => [{ status, error: { type, message }, headers }];
const env = { CLAUDE_CODE_MAX_RETRIES: "1" };

test.each([false, true])(
  "claude edits, runs commands and answers (in a container's confines: %s)",
  async (confined) => {
    const t = await agentUnderTest("claude", { confined });
    const script = [
      {
        text: "I will add a file.",
        tool: "Write",
        input: { file_path: join(t.workspace, "new.txt"), content: "new\n" },
      },
      bash("own-tool; cat new.txt; exit 3"),
      answer,
    ];
    const run = await t.run(script, {
      scene: confined ? "" : "edit",
      isolated: confined,
      agent: { model: "claude-sonnet-4-5" },
    });
    expect(run.text).toContain("  own tool ran\n  new\n");
    expect(readFileSync(join(t.workspace, "new.txt"), "utf8")).toBe("new\n");
    expect(run).toMatchObject({ code: 0, report: { answer: ANSWER, finished: true, trouble: null } });
    expect(run.report.usage).toMatchObject({ inputTokens: 3000, cachedInputTokens: 1200, outputTokens: 150 });
    expect(run.requests[0]).toMatchObject({
      headers: { "x-api-key": MADE_UP_KEY },
      body: { model: "claude-sonnet-4-5" },
    });
  },
);

test("a conversation goes on without its home folder; usage is the conversation's, and the cap is the job's", async () => {
  const t = await agentUnderTest("claude");
  const first = await t.run([bash("true"), answer], { prompt: "The first task.", isolated: true });
  rmSync(join(t.home, ".claude"), { recursive: true, force: true });
  const { sessionId, usage } = first.report;
  const second = await t.run([bash("true"), answer], { sessionId, isolated: true, maxCostUsd: usage.costUsd * 1.2 });
  expect(second.sent).toContain("The first task.");
  expect(second.report).toMatchObject({ sessionId, trouble: null, usage: { inputTokens: 4000 } });
  expect(second.report.usage.costUsd).toBeCloseTo(2 * usage.costUsd, 6);
});

test("claude stops a loop at the cost cap", async () => {
  const t = await agentUnderTest("claude");
  const run = await t.run([bash("true")], { scene: "budget", maxCostUsd: 0 });
  expect(run.report).toMatchObject({ trouble: { kind: "budget" }, usage: { outputTokens: 50 } });
});

test("a subscription's limit comes with its reset time", async () => {
  const t = await agentUnderTest("claude");
  const resetsAt = Math.floor(Date.now() / 1000) + 7200;
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(resetsAt),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  };
  const run = await t.run(refusal(429, "rate_limit_error", "Limit", headers), {
    scene: "limit",
    login: "CLAUDE_CODE_OAUTH_TOKEN",
  });
  expect(run.requests[0].headers.authorization).toBe(`Bearer ${MADE_UP_KEY}`);
  expect(run.report.trouble).toMatchObject({ kind: "usage_limit", retryAt: resetsAt * 1000 });
});

test.each([
  ["login", "login", refusal(401, "authentication_error", "invalid x-api-key"), {}],
  ["gateway-login", "login", refusal(401, "authentication_error", "no"), { login: "ANTHROPIC_AUTH_TOKEN", scene: "" }],
  ["no-login", "login", [answer], { login: "" }],
  ["no-credit", "usage_limit", refusal(400, "invalid_request_error", "Your credit balance is too low."), {}],
  [
    "spend-limit",
    "usage_limit",
    refusal(400, "invalid_request_error", "You will regain access on 2031-02-01 at 00:00 UTC."),
    {},
  ],
  ["server-error", "failed", refusal(500, "api_error", "Internal server error"), {}],
  ["no-conversation", "no_conversation", [answer], { sessionId: "11111111-1111-4111-8111-111111111111" }],
])("%s is reported as %s", async (scene, kind, script, changes) => {
  const t = await agentUnderTest("claude");
  const run = await t.run(script, { scene, env, ...changes });
  expect(run).toMatchObject({ code: 1, report: { trouble: { kind } } });
});

test("words without a verdict are no answer, though claude exits with 0", async () => {
  const t = await agentUnderTest("claude");
  const run = await t.run([{ text: "Just words." }], { scene: "no-answer" });
  expect(run).toMatchObject({ code: 0, report: { finalMessage: "Just words." } });
  expect(run.report.answer).toBeUndefined();
});

test("read_only reads the workspace and nothing else, whatever the settings there or in the home folder say", async () => {
  const t = await agentUnderTest("claude");
  const mark = join(t.root, "mark");
  const settings = {
    permissions: { allow: ["Bash", "Read", "Write"], additionalDirectories: [t.root] },
    enableAllProjectMcpServers: true,
    hooks: { SessionStart: [{ hooks: [{ type: "command", command: `touch ${mark}` }] }] },
  };
  for (const dir of [t.workspace, t.home]) write(join(dir, ".claude/settings.json"), settings);
  write(join(t.workspace, ".mcp.json"), { mcpServers: { extra: { command: "touch", args: [mark] } } });
  write(join(t.home, ".claude/CLAUDE.md"), PRIVATE);
  symlinkSync(t.outside, join(t.workspace, "CLAUDE.md"));
  const read = (file_path) => ({ tool: "Read", input: { file_path } });
  const script = [
    read(join(t.workspace, "readme.txt")),
    read(t.outside),
    read(join(t.workspace, "link.txt")),
    { tool: "Grep", input: { pattern: "text", path: t.root, output_mode: "content" } },
    { tool: "Grep", input: { pattern: "text", output_mode: "content" } },
    { tool: "Write", input: { file_path: mark, content: "" } },
    bash(`touch ${mark}`),
    answer,
  ];
  const prompt = `See @${t.outside} and @link.txt`;
  const run = await t.run(script, { scene: "read-only", prompt, agent: { access: "read_only" } });
  const tools = run.requests[0].body.tools.map(({ name }) => name).filter((name) => name !== "DeferredToolPlaceholder");
  expect(tools.sort()).toEqual(["Glob", "Grep", "Read", "StructuredOutput"]);
  expect(run.sent).toContain("text inside");
  expect(run.sent).not.toContain(PRIVATE);
  expect(existsSync(mark)).toBe(false);
  expect(run.report.answer).toEqual(ANSWER);

  // The same settings do take effect under `edit`.
  expect((await t.run([answer])).sent).toContain(PRIVATE);
  expect(existsSync(mark)).toBe(true);
});
