import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect } from "vitest";
import { test, until } from "../support/e2e.ts";
import { launchChromium } from "./ui-browser.ts";

let browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser?.close());

const greet = { id: "greet", name: "Greet", trigger: { type: "manual" }, execute: { type: "shell", command: "true" } };
const withAuth = (auth) => ({ "config.yaml": { auth }, "workflows/greet.yaml": greet });
const button = (page, name) => page.getByRole("button", { name, exact: true });

test("a link logs in with one click, leaves the address, and lasts over a restart", async ({ project }) => {
  const first = await project.write(withAuth({ mode: "token" })).start();
  const link = (await project.cli("auth", "link")).stdout.trim();
  const page = await browser.newPage();
  await page.goto(link);
  await button(page, "Pause").waitFor();
  expect(page.url()).toBe(`${first.url}/`);
  expect(await page.getByRole("banner").innerText()).toMatch(/owner\s+admin/);

  await first.kill("SIGTERM");
  const second = await project.start("--port", new URL(first.url).port);
  await second.post("/scheduler/pause");
  await button(page, "Resume").click();
  await until(async () => !(await second.get("/status")).scheduler.paused);

  await button(page, "Log out").click();
  await page.getByText("adispatch auth link").waitFor();
  await page.goto(link);
  await page.getByText("used up or expired").waitFor();
  expect(page.url()).toBe(`${first.url}/`);
});

test("a viewer is offered no controls, and is out once the token is revoked", async ({ project }) => {
  const daemon = await project.write(withAuth({ mode: "token" })).start();
  const { id } = await daemon.waitForRun(await daemon.startRun("greet"));
  const page = await browser.newPage();
  await page.goto(`${daemon.url}/config`);
  await page.getByLabel("Or paste a token").fill((await project.cli("token", "create", "wall")).stdout.trim());
  await button(page, "Log in").click();
  await button(page, "Validate").waitFor();

  for (const path of ["/config", "/", "/workflows", "/workflows/greet", `/runs/${id}`]) {
    await page.goto(daemon.url + path);
    await page.getByText(/greet/i).first().waitFor();
    const controls = page.getByRole("button", { name: /^(Reload|Pause|Drain|Start|Save|Run again)/ });
    expect([path, await controls.allInnerTexts()]).toEqual([path, []]);
  }
  await project.cli("token", "revoke", "wall");
  await page.getByRole("heading", { name: "Log in" }).waitFor();
});

test("where anyone may read, a password brings the controls", async ({ project }) => {
  const input = "correct horse";
  project.env.OPS_HASH = execFileSync(process.execPath, project.args("auth", "hash-password"), { input }).toString();
  const users = [{ name: "ops", password_hash_env: "OPS_HASH", role: "operator" }];
  const daemon = await project.write(withAuth({ mode: "password", users, read_requires_login: false })).start();
  const page = await browser.newPage();
  await page.goto(daemon.url);
  await button(page, "Log in").click();
  await page.getByLabel("Name").fill("ops");
  await page.getByLabel("Password").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByText("The name or password is wrong.").waitFor();
  expect(await button(page, "Pause").count()).toBe(0);
  await page.getByLabel("Password").fill(input);
  await page.keyboard.press("Enter");
  await button(page, "Pause").waitFor();
});
