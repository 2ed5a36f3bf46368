/**
 * Codex reads files only through its shell. Without one, it gets this MCP server, which reads within its working
 * directory and nowhere else. It is text because it runs where the job does, which may be a container.
 */
export const WORKSPACE_READER = String.raw`#!/usr/bin/env node
const MAX_FILE_BYTES = 8 * 1024 * 1024, MAX_REPLY_LENGTH = 32000;
Promise.all([import("node:fs"), import("node:path"), import("node:readline")]).then(([fs, paths, readline]) => {
  const root = fs.realpathSync(".");
  function inside(path = ".") {
    const wanted = paths.resolve(root, path);
    const real = fs.existsSync(wanted) ? fs.realpathSync(wanted) : "";
    if (real === root || real.startsWith(root + paths.sep)) return real;
    throw new Error(path + " does not exist in the workspace");
  }
  function linesOf(file) {
    const stat = fs.statSync(file);
    const text = stat.isFile() && stat.size <= MAX_FILE_BYTES ? fs.readFileSync(file, "utf8") : "\0";
    return text.includes("\0") ? null : text.split("\n");
  }
  function* filesIn(path) {
    if (!fs.statSync(path).isDirectory()) return yield path;
    for (const entry of fs.readdirSync(path, { withFileTypes: true })) {
      if (entry.isSymbolicLink() || entry.name === ".git" || entry.name === "node_modules") continue;
      yield* filesIn(paths.join(path, entry.name));
    }
  }
  const path = { type: "string", description: "Relative to the workspace" };
  const tools = [
    { name: "list", description: "Lists the files below a folder of the workspace.", properties: { path },
      *run(input) { for (const file of filesIn(inside(input.path))) yield paths.relative(root, file); } },
    { name: "read", description: "Reads a text file of the workspace.", properties: { path, from_line: { type: "integer" } },
      *run(input) {
        const lines = linesOf(inside(input.path));
        if (!lines) throw new Error(input.path + " is not a text file of at most 8 MiB");
        for (const [index, line] of lines.entries()) if (index + 1 >= (input.from_line ?? 1)) yield index + 1 + ": " + line;
      } },
    { name: "search", description: "Finds literal text, in any case, in the workspace's files.", properties: { query: { type: "string" }, path },
      *run(input) {
        const query = input.query.toLowerCase();
        for (const file of filesIn(inside(input.path))) {
          for (const [index, line] of (linesOf(file) ?? []).entries()) {
            if (line.toLowerCase().includes(query)) yield paths.relative(root, file) + ":" + (index + 1) + ": " + line.slice(0, 300);
          }
        }
      } },
  ];
  function call({ name, arguments: input }) {
    let text = "";
    try {
      for (const line of tools.find((tool) => tool.name === name).run(input ?? {})) {
        if ((text += line + "\n").length <= MAX_REPLY_LENGTH) continue;
        text = text.slice(0, MAX_REPLY_LENGTH) + "\n(cut off; narrow the path, or read on with from_line)";
        break;
      }
      return { content: [{ type: "text", text }] };
    } catch (error) {
      return { content: [{ type: "text", text: error.message }], isError: true };
    }
  }
  readline.createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const listed = tools.map(({ name, description, properties }) => (
      { name, description, inputSchema: { type: "object", properties }, annotations: { readOnlyHint: true } }));
    const reply =
      method === "initialize" ? { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "workspace", version: "1" } } }
      : method === "tools/list" ? { result: { tools: listed } }
      : method === "tools/call" ? { result: call(params) }
      : { error: { code: -32601, message: "Method not found" } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
  });
});
`;
