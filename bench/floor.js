// The least that a Node program can do to start a script on request: it records nothing and survives nothing.
// Usage: floor.js PORT. POST /start takes {command, count, at}; `at` is an instant to wait for.
import { spawn } from "node:child_process";
import { createServer } from "node:http";

createServer((request, response) => {
  let body = "";
  request.on("data", (chunk) => (body += chunk));
  request.on("end", () => {
    if (request.method === "POST") {
      const { command, count = 1, at } = JSON.parse(body);
      const start = () => Array.from({ length: count }, () => spawn(command, { stdio: "ignore" }));
      if (at) setTimeout(start, at - Date.now());
      else start();
    }
    response.end("{}");
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
