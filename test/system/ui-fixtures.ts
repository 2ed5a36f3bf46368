import { expect } from "vitest";
import { test as base } from "../support/e2e.ts";
import { launchChromium, VIEWPORTS } from "./ui-browser.ts";

/** `page` fails its test if a script throws, the policy refuses something, or anything is asked of another host. */
export const test = base.extend({
  browser: [
    // oxlint-disable-next-line no-empty-pattern
    async ({}, use) => {
      const browser = await launchChromium();
      await use(browser);
      await browser.close();
    },
    { scope: "file" },
  ],
  page: async ({ browser }, use) => {
    const page = await browser.newPage({ viewport: VIEWPORTS.desk, locale: "en-GB", reducedMotion: "reduce" });
    page.setDefaultTimeout(40_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => new URL(request.url()).hostname === "127.0.0.1" || faults.push(request.url()));
    await use(page);
    await page.close();
    expect(faults).toEqual([]);
  },
});

export const see = (scope, text) => scope.getByText(text).first().waitFor();
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).first().click();

export async function pressAndConfirm(page, name) {
  await press(page, name);
  await press(page.getByRole("dialog"), name);
}

export async function open(page, url) {
  await page.goto(url);
  await page.locator("h1").waitFor();
  await page.locator(".loading").first().waitFor({ state: "detached" });
}
