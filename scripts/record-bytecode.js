// Runs the command that follows on the launcher in $LAUNCHER, then adds whatever V8 compiled to its bytecode.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const { program, bytecodeFile } = createRequire(import.meta.url)(process.env.LAUNCHER);
process.on("exit", () => writeFileSync(bytecodeFile, program.createCachedData()));
