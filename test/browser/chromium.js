// Starts Chromium as a player would have it. Playwright's own launcher turns off the throttling
// of hidden tabs, which is part of what these tests are about.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import WebSocket from "ws";
import { findProgram } from "../programs.js";

export const { path: executable, skip } = findProgram("CHROMIUM", "chromium", "chromium-browser", "google-chrome");

/** A DevTools connection on which Playwright cannot make every page believe that it is in front. */
async function withRealFocus(address) {
  const socket = new WebSocket(address);
  const transport = {
    send(message) {
      if (message.method === "Emulation.setFocusEmulationEnabled") message.params.enabled = false;
      socket.send(JSON.stringify(message));
    },
    close: () => socket.close(),
  };
  socket.on("message", (text) => transport.onmessage?.(JSON.parse(text)));
  socket.on("close", () => transport.onclose?.());
  await once(socket, "open");
  socket.on("error", () => {});
  return transport;
}

export async function startChromium() {
  const profile = await mkdtemp(join(tmpdir(), "duovar-chromium-"));
  const flags = [
    ...["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-dev-shm-usage"],
    ...["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"],
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ...["--remote-debugging-port=0", `--user-data-dir=${profile}`],
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ];
  const child = spawn(executable, [...flags, "about:blank"], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "close");
  process.on("exit", () => child.kill("SIGKILL"));
  const address = await new Promise((resolve, reject) => {
    const said = [];
    createInterface(child.stderr).on("line", (line) => {
      said.push(line);
      if (line.startsWith("DevTools listening on ")) resolve(line.split(" ").at(-1));
    });
    exited.then(() => reject(new Error(`Chromium did not start:\n${said.join("\n")}`)), reject);
  });
  const browser = await chromium.connectOverCDP(await withRealFocus(address), { noDefaults: true });
  const [context] = browser.contexts();
  const devtools = await browser.newBrowserCDPSession();

  /** Runs `open`, and returns the page that it opened. The test fails if that page throws or logs an error. */
  async function adopt(t, open) {
    const [page] = await Promise.all([context.waitForEvent("page"), open()]);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    page.on("console", (line) => {
      const expected = line.text().startsWith("WebSocket") || line.location().url.endsWith("favicon.ico");
      if (line.type() === "error" && !expected) errors.push(line.text());
    });
    t.after(async () => {
      await page.close();
      if (errors.length) throw new Error(`the page reported: ${errors.join("\n")}`);
    });
    return page;
  }

  return {
    adopt,
    /** Opens a page in a window of its own, where it stays visible. */
    async window(t, url, viewport) {
      const page = await adopt(t, () => devtools.send("Target.createTarget", { url: "about:blank", newWindow: true }));
      if (viewport) await page.setViewportSize(viewport);
      await page.goto(url);
      return page;
    },
    /** Opens a new tab in front of `page`, which becomes hidden. */
    async tab(t, page, url) {
      const tab = await adopt(t, () => page.evaluate(() => void open("about:blank", "_blank", "noopener")));
      await page.waitForFunction(() => document.hidden, null, { polling: 50 });
      if (url) await tab.goto(url);
      return tab;
    },
    /** Freezes a page as a phone does, and returns the function that thaws it. */
    async freeze(page) {
      const session = await context.newCDPSession(page);
      await session.send("Page.setWebLifecycleState", { state: "frozen" });
      return () => session.send("Page.setWebLifecycleState", { state: "active" });
    },
    async stop() {
      child.kill();
      await exited;
      await rm(profile, { recursive: true, maxRetries: 5 });
    },
  };
}
