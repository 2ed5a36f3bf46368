import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { EXIT, resolveDirs } from "./context.ts";
import { declareCommands } from "./declare-commands.ts";
import type { Local } from "./local.ts";

const VERSION = manifest.version;

/** `argv` holds only the user's arguments. Gives the exit code once all output is written. */
export async function runCli(argv: string[], local: () => Promise<Local>): Promise<number> {
  let exitCode = EXIT.ok;
  const program = new Command("adispatch")
    .description(manifest.description)
    .version(VERSION)
    .option("--config-dir <dir>", "the configuration (default: $ADISPATCH_CONFIG_DIR or ./adispatch)")
    .option("--data-dir <dir>", "the database and logs (default: $ADISPATCH_DATA_DIR or <config dir>/.data)")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", "\nExample:\n  adispatch init && adispatch start")
    .exitOverride();

  declareCommands(
    program,
    (load) =>
      async function () {
        const flags = this.optsWithGlobals();
        const context = { ...flags, ...resolveDirs(flags, process.env), loadLocal: local };
        const run = await load();
        exitCode = (await run(context as never, ...(this.processedArgs as never[]))) ?? EXIT.ok;
      },
  );

  try {
    await program.parseAsync(argv, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    else exitCode = (await import("./failure.ts")).reportFailure(error, argv.includes("--json"));
  }
  await Promise.all([process.stdout, process.stderr].map(flush));
  return exitCode;
}

/** Gives up after a while only on stderr, where a stalled log reader must not keep a stopped daemon alive. */
function flush(stream: NodeJS.WriteStream): Promise<unknown> | undefined {
  if (stream.writableLength === 0) return;
  return new Promise((resolve) => {
    stream.write("", resolve);
    if (stream === process.stderr) setTimeout(resolve, 500).unref();
  });
}
