// npm runs this in a checkout, before it packs one, and in its own clone when it installs from a git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// npm passes a -g on to the install in its clone. The clone then gets no build tools, and unless links are installed
// as copies, the global package ends up as a link to the clone, which npm deletes.
if (!existsSync("node_modules/esbuild")) {
  if (process.env.npm_config_global === "true" && process.env.npm_config_install_links !== "true") {
    console.error("Add --install-links to this `npm install -g`. Without it, npm leaves a broken installation.");
    process.exit(1);
  }
  execSync("npm ci --global=false --prefix=. --include=dev --ignore-scripts --no-audit --no-fund", {
    stdio: "inherit",
  });
}
await import("./build.js");
