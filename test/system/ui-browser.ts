import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((dir) =>
    ["chromium", "chromium-browser"].map((name) => join(dir, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("These tests need Chromium: put it on the PATH, or name it in $CHROMIUM.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export const VIEWPORTS = { desk: { width: 1440, height: 900 }, phone: { width: 390, height: 844 } };
