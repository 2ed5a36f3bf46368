import { expect, test } from "vitest";
import { load } from "./directory.ts";

const CLEAN = `id: w
name: Prüfer
trigger: { type: source, source: app }
execute:
  type: shell
  command: work
on_start:
  - type: source.comment
    message: |
      One
      Two
`;

const loadText = (text) => load({ "workflows/w.yaml": text });
const withLine = (line) => CLEAN.replace("  command: work\n", `  command: work\n${line}\n`);

test.each([
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR", CLEAN.replaceAll("\n", "\r")],
  ["a byte-order mark", `\ufeff${CLEAN}`],
  ["document markers", `---\n${CLEAN}---\n`],
  ["a YAML 1.1 header", `%YAML 1.1\n---\n${CLEAN}`],
  ["spaces at the end of lines", CLEAN.replace(/^(.*: .*[^|])$/gm, "$1  ")],
  ["a merge key", CLEAN.replace("  type: shell", "  <<: { type: shell }")],
])("a file with %s gives the same result as a clean one", (_, text) => {
  const { config, errors } = loadText(text);
  expect(errors).toEqual([]);
  expect(config.workflows).toEqual(loadText(CLEAN).config.workflows);
});

test("files may end in .yml, and editors' leftovers are passed over", () => {
  const { config, warnings } = load({
    "config.yaml": undefined,
    "config.yml": "%YAML 1.1\n---\nnotifications: { on: [] }",
    "workflows/w.YML": CLEAN,
    "workflows/.w.yaml": "[",
    "workflows/w.yaml~": "[",
  });
  expect(config.notifications.on).toEqual([]);
  expect(Object.keys(config.workflows)).toEqual(["w"]);
  expect(warnings).toEqual([]);
});

test("a number that becomes text keeps the digits that were typed, also through a merge", () => {
  const { config } = loadText(
    withLine("  env: { <<: { NODE: 20.10 }, CODE: 007, BIG: 12345678901234567890, CI: true }"),
  );
  expect(config.workflows.w.execute.env).toEqual({
    NODE: "20.10",
    CODE: "007",
    BIG: "12345678901234567890",
    CI: "true",
  });
});

test.each([
  ["\targs: []", "Indent with spaces"],
  ["\u00a0\u00a0args: []", "non-breaking"],
  ["  args: [{item.number}]", 'Put a placeholder in quotes: "{item.number}"'],
  ["  working_directory: {workspace.base_dir}/x", "Text with a placeholder in it needs quotes"],
  ["  keep: [*.log]", 'starts with "*" needs quotes'],
  ["  env: { CRON: */5 * * * * }", 'starts with "*" needs quotes'],
  ["  args: [“a”]", "curly quotes"],
  ['  working_directory: "C:\\work"', "single quotes"],
  ["  working_directory: /a #{item.number}", "as a comment"],
  ["  working_directory: #12", "reads #12 and what follows as a comment"],
  ["  working_directory: a: b", 'Text with ": " in it needs quotes'],
  ["  command: again", "given twice"],
  ["  create_directory: yes", "must be true or false"],
  ["  Args: []", 'Did you mean "args"?'],
  ["  cancel_grace: 30", "with a unit (ms, s, m, h or d)"],
  ["  env: { __proto__: x }", "cannot be used as a key"],
  ["  args: !include args.yaml", "!include"],
  ["on_cancel: [{ type: source.update, labels: { add: [2024] } }]", 'Put it in quotes: "2024"'],
  ["on_cancel:", "has no value"],
  ["filter: { field: milestone, operator: equals, value: }", "Write null if you mean it"],
  ["---", "a second YAML document"],
])("%j gets its line and the fix", (line, fix) => {
  const { errors } = loadText(withLine(line));
  expect(errors).toEqual([expect.stringContaining(fix)]);
  expect(errors[0]).toMatch(/^workflows\/w\.yaml:7: /);
});

test("an issue number that is taken for a comment gets a warning", () => {
  expect(loadText(CLEAN.replace("Prüfer", "Fixes #12")).warnings).toEqual([
    expect.stringMatching(/:2: YAML reads #12/),
  ]);
});

const aliasBomb = Array.from({ length: 9 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : "x")}]`);

test.each([
  ["Latin-1", Buffer.from(CLEAN, "latin1"), "Save it with the encoding UTF-8"],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), "Save it with the encoding UTF-8"],
  ["still in its Markdown fence", `\`\`\`yaml\n${CLEAN}\`\`\`\n`, "belong to Markdown"],
  ["a list", "- id: w", "must be a mapping"],
  ["over 1 MiB", `#${"x".repeat(2 ** 20)}`, "larger than 1 MiB"],
  ["an alias bomb", aliasBomb.join("\n"), "more than 100 times"],
  ["a value inside itself", "filter: &f { not: *f }", "nested more than 64 levels"],
  ["a million brackets", `filter: ${"[".repeat(1_000_000)}`, "nested more than 64 levels"],
  ["a filter 100 deep", `filter: ${"{not: ".repeat(100)}{}${"}".repeat(100)}`, "nested more than 64 levels"],
  ["a filter 10,000 deep", `filter: ${"{not: ".repeat(10_000)}{}${"}".repeat(10_000)}`, "nested more than 64 levels"],
])("a file that is %s is refused with the cause", (_, content, cause) => {
  expect(loadText(content).errors).toEqual([expect.stringContaining(cause)]);
});
