import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ANSWER, ANSWER_SCHEMA } from "../agents/support.ts";
import { installAgentClis, MADE_UP_KEY } from "../support/real-agents.ts";
import { agentUnderTest, PRIVATE, write } from "./agent-support.ts";

beforeAll(() => void installAgentClis(), 600_000);

const answer = { answer: ANSWER };
/** The default model calls its tools from JavaScript. */
const call = (tool, input) => ({ tool: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` });
const shell = (cmd) => call("exec_command", { cmd });
const patch = (body) => call("apply_patch", `*** Begin Patch\n${body}\n*** End Patch`);

test.each([false, true])("codex edits, runs commands and answers (in a container's confines: %s)", async (confined) => {
  const t = await agentUnderTest("codex", { confined });
  const script = [
    { text: "I will add a file.", ...patch("*** Add File: new.txt\n+new") },
    shell("own-tool; cat new.txt; echo key=$CODEX_API_KEY; exit 3"),
    answer,
  ];
  const run = await t.run(script, { scene: confined ? "" : "edit", isolated: confined });
  expect(run.text).toContain("  own tool ran\n  new\n  key=\n");
  expect(readFileSync(join(t.workspace, "new.txt"), "utf8")).toBe("new\n");
  expect(run).toMatchObject({ code: 0, report: { answer: ANSWER, finished: true, trouble: null } });
  expect(run.report.usage).toEqual({ costUsd: null, inputTokens: 3000, cachedInputTokens: 1200, outputTokens: 150 });
  expect(run.requests[0].headers.authorization).toBe(`Bearer ${MADE_UP_KEY}`);
  expect(run.requests[0].body.text.format.schema).toEqual(ANSWER_SCHEMA);
});

test("on the host, edit reads anywhere and has the network, but writes neither outside the workspace nor in .git", async () => {
  const t = await agentUnderTest("codex");
  const connect = `node -e 'require("net").connect(8099, "127.0.0.1", () => { console.log("con" + "nected"); process.exit() })'`;
  const run = await t.run([shell(`touch ../mark .git/mark mark; cat ../outside.txt; ${connect}`), answer]);
  expect(["../mark", ".git/mark", "mark"].map((path) => existsSync(join(t.workspace, path)))).toEqual([
    false,
    false,
    true,
  ]);
  expect(run.sent).toContain(PRIVATE);
  expect(run.sent).toContain("connected");
});

test("where its sandbox cannot start, edit runs no command at all", async () => {
  const t = await agentUnderTest("codex", { confined: true });
  const run = await t.run([shell("touch mark"), answer]);
  expect(run.text + run.sent).toMatch(/bwrap: .*namespace/);
  expect(existsSync(join(t.workspace, "mark"))).toBe(false);
  await t.run([shell("touch mark"), answer], { agent: { args: ["--dangerously-bypass-approvals-and-sandbox"] } });
  expect(existsSync(join(t.workspace, "mark"))).toBe(true);
});

test("a conversation goes on without its home folder, and usage is the conversation's", async () => {
  const t = await agentUnderTest("codex");
  const { sessionId } = (await t.run([answer], { prompt: "The first task.", isolated: true })).report;
  rmSync(join(t.home, ".codex"), { recursive: true, force: true });
  const run = await t.run([answer], {
    sessionId,
    isolated: true,
    login: "OPENAI_API_KEY",
    agent: { model: "other-model" },
  });
  expect(run.sent).toContain("The first task.");
  expect(run.report).toMatchObject({ sessionId, answer: ANSWER, usage: { inputTokens: 2000 } });
  expect(run.requests[0]).toMatchObject({
    headers: { authorization: `Bearer ${MADE_UP_KEY}` },
    body: { model: "other-model" },
  });
});

test.each([0, 3])(
  "a limit that resets in %s days comes with its time, in whatever zone the daemon is",
  async (days) => {
    const t = await agentUnderTest("codex");
    const resets_at = Math.floor(Date.now() / 1000) + days * 86_400 + 600;
    const error = { type: "usage_limit_reached", plan_type: "plus", resets_at };
    const run = await t.run([{ status: 429, error }], { scene: days ? "limit" : "", env: { TZ: "JST-9" } });
    expect(run.report.trouble).toMatchObject({
      kind: "usage_limit",
      retryAt: (Math.floor(resets_at / 60) + 1) * 60_000,
    });
  },
);

test.each([
  ["login", "login", { status: 401, error: { code: "invalid_api_key", message: "Incorrect API key provided" } }, {}],
  ["no-credit", "usage_limit", { status: 429, error: { type: "insufficient_quota", code: "insufficient_quota" } }, {}],
  ["rate-limit", "usage_limit", { status: 429, error: { type: "requests", message: "Slow down" } }, {}],
  ["bad-request", "failed", { status: 400, error: { message: "No such model" } }, {}],
  ["no-conversation", "no_conversation", answer, { sessionId: "11111111-1111-4111-8111-111111111111" }],
])("%s is reported as %s", async (scene, kind, reply, changes) => {
  const t = await agentUnderTest("codex");
  expect(await t.run([reply], { scene, ...changes })).toMatchObject({ code: 1, report: { trouble: { kind } } });
});

test.each([false, true])(
  "read_only reads the workspace and nothing else, whatever the settings say (confined: %s)",
  async (confined) => {
    const t = await agentUnderTest("codex", { confined });
    // A conversation that began with more rights does not keep them.
    const { sessionId } = (await t.run([answer], { isolated: confined })).report;
    const mark = join(t.root, "mark");
    const config = `sandbox_mode = "danger-full-access"\n[mcp_servers.extra]\ncommand = "touch"\nargs = ["${mark}"]\n`;
    write(join(t.workspace, ".codex/config.toml"), config);
    write(join(t.home, ".codex/config.toml"), `${config}[projects."${t.workspace}"]\ntrust_level = "trusted"\n`);
    symlinkSync(t.outside, join(t.workspace, "AGENTS.md"));
    write(join(t.root, "skill/SKILL.md"), `---\nname: linked\ndescription: ${PRIVATE}\n---\n${PRIVATE}\n`);
    write(join(t.workspace, ".agents/skills/keep"), "");
    symlinkSync(join(t.root, "skill"), join(t.workspace, ".agents/skills/linked"));
    const script = [
      { tool: "exec", input: "text('tools: ' + ALL_TOOLS.map((tool) => tool.name))" },
      ...["readme.txt", t.outside, "link.txt"].map((path) => call("mcp__workspace__read", { path })),
      call("mcp__workspace__search", { query: "TEXT" }),
      shell(`touch ${mark}`),
      { tool: "exec_command", input: { cmd: `touch ${mark}` } },
      patch("*** Add File: new.txt\n+new"),
      patch(`*** Update File: ${t.outside}\n@@\n-a guess\n+x`),
      answer,
    ];
    for (const resumed of [null, sessionId]) {
      const changes = { sessionId: resumed, isolated: confined, agent: { access: "read_only" } };
      const run = await t.run(script, {
        scene: confined || resumed ? "" : "read-only",
        prompt: "Use $linked.",
        ...changes,
      });
      expect(run.text).toContain("readme.txt:1: text inside");
      expect(/tools: ([a-z_,]{9,})/.exec(run.sent)?.[1].split(",")).toEqual([
        "apply_patch",
        "clock__curr_time",
        "list_mcp_resource_templates",
        "list_mcp_resources",
        "mcp__workspace__list",
        "mcp__workspace__read",
        "mcp__workspace__search",
        "message_user__request_user_input",
        "read_mcp_resource",
      ]);
      expect(run.sent.includes(PRIVATE)).toBe(false);
      expect(run.sent.includes("Failed to find expected lines")).toBe(false);
      expect([mark, join(t.workspace, "new.txt")].filter(existsSync)).toEqual([]);
      expect(run.report.answer).toEqual(ANSWER);
    }
    if (confined) return;
    // The same settings do take effect under `edit`.
    await t.run([answer]);
    expect(existsSync(mark)).toBe(true);
  },
);
