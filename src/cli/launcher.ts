#!/usr/bin/env node
// The installed command. It runs the bundle of main.ts with the bytecode that the build recorded, which saves a third
// of the start-up. V8 turns down bytecode from another version of Node, and then compiles the source as usual.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

const filename = join(import.meta.dirname, "program.js");
export const bytecodeFile = `${filename}.bytecode`;

export const program = new Script(readFileSync(filename, "latin1"), {
  filename,
  cachedData: existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined,
});
program.runInThisContext()(require, import.meta.dirname, filename);
