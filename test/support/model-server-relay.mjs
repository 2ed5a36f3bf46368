// Runs inside the network namespace: makes the model server's socket a loopback port, then runs a command.
import { spawn } from "node:child_process";
import { connect, createServer } from "node:net";

const [socket, port, command, ...args] = process.argv.slice(2);
// The command gets these itself, and must be left to end as it likes.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
createServer((client) => {
  const server = connect(socket).on("error", () => client.destroy());
  client
    .on("error", () => server.destroy())
    .pipe(server)
    .pipe(client);
}).listen(Number(port), "127.0.0.1", () => {
  spawn(command, args, { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
});
