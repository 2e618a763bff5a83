import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, describe, it } from "node:test";
import { range, rig, until } from "../js/rig.js";
import { binary, startServer } from "../server.js";
import { skip, startChromium } from "./chromium.js";

const MARKUP = `<img src=x onerror=alert(1)>&amp;"'#?`;

const read = (page, selector) => page.locator(selector).allTextContents();
const shows = (page, selector, words) => until(async () => (await read(page, selector)).join("|").includes(words));
const rows = (page, count) => until(async () => (await page.locator("tbody tr").count()) === count);
const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();
const press = (place, name) => place.getByRole("button", { name, exact: true }).click();

describe("the dashboard", { skip, timeout: 180_000 }, () => {
  let chromium, server;
  before(async () => ([chromium, server] = await Promise.all([startChromium(), startServer()])));
  after(() => Promise.all([chromium.stop(), server.stop()]));

  const admin = (...args) => execFileSync(binary(), ["admin", ...args, "--data", server.data], { encoding: "utf8" }).trim();
  const open = (t, viewport) => chromium.window(t, admin("login"), viewport);

  it("signs in by a link, and keeps the token out of every address", async (t) => {
    const link = admin("login");
    const page = await chromium.window(t, `${server.http}/admin`);
    assert.ok(await page.locator("#sign-in").isVisible());
    const asked = [];
    page.on("request", (request) => asked.push(request.url()));
    await page.goto(link);
    await shows(page, "#status", "Live");
    await page.reload();
    await shows(page, "tbody", "owner");
    assert.equal(page.url(), `${server.http}/admin/`);
    assert.deepEqual(asked.filter((url) => !url.startsWith(`${server.http}/admin/`) || url.includes(link.slice(-20))), []);
    assert.deepEqual(await page.context().cookies(), []);

    await press(page, "Sign out");
    assert.deepEqual(await read(page, "main"), [""]);
    await page.getByLabel("Link or token").fill(` ${link} `);
    await press(page, "Sign in");
    await shows(page, "#status", "Live");
  });

  it("charts matches and why they ended, even on a phone", async (t) => {
    const page = await open(t, { width: 360, height: 700 });
    const [match] = await rig(t, server).table({}, {});
    await shows(page, ".tiles", "Players online2");
    await shows(page, ".legend", "running 1");
    await match.leave();
    await shows(page, ".legend", "opponent left 1");
    assert.ok((await page.locator("path.bar.blue").boundingBox()).height > 10);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });

  it("shows what players typed as text", async (t) => {
    const players = rig(t, server, MARKUP);
    const profile = { name: MARKUP };
    await players.table({ profile, queue: MARKUP }, { profile: { name: { toString: 1 } }, queue: MARKUP });
    const host = await players.connect({ profile });
    await host.create();
    await host.set(`shared.${MARKUP}`, MARKUP.repeat(9));
    admin("ban", MARKUP, "@someone", "--reason", MARKUP);
    const page = await open(t);
    await follow(page, MARKUP);
    for (const list of ["queues", "rooms", "matches", "players", "variables", "bans"]) {
      await follow(page, list);
      await shows(page, "[aria-current]", list);
      await shows(page, "tbody", MARKUP);
      assert.equal(await page.locator("main img").count(), 0);
    }
    const policy = (await fetch(`${server.http}/admin/`)).headers.get("Content-Security-Policy");
    assert.match(policy, /default-src 'none'.*frame-ancestors 'none'.*require-trusted-types-for 'script'/);
    assert.doesNotMatch(policy, /unsafe/);
  });

  it("breaks a chart's line where there is no data", async (t) => {
    const page = await open(t);
    const lines = await page.evaluate(async () => {
      const { chart } = await import("/admin/chart.js");
      const { node, draw } = chart({ title: "Wait", format: String, series: [{ name: "mean", colour: "red" }] });
      draw([1, 1, null, null, 2].map((value, at) => ({ at, values: [value] })), { from: 0, to: 4, step: 1 });
      return [...node.querySelectorAll(".line")].map((line) => line.getAttribute("d"));
    });
    assert.deepEqual(lines, ["M0 50L250 50h0", "M1000 0h0"]);
  });

  it("shows a private room's code in no list", async (t) => {
    const host = await rig(t, server).connect();
    const { code } = await host.create({ private: true });
    assert.ok(code);
    const page = await open(t);
    await follow(page, t.name);
    for (const list of ["rooms", "variables"]) {
      await follow(page, list);
      await shows(page, "[aria-current]", list);
      await shows(page, "tbody", "private");
      assert.ok(!(await read(page, "tbody")).join().includes(code), list);
    }
  });

  it("pages and searches variables", async (t) => {
    const client = await rig(t, server).connect();
    await Promise.all(range(70).map((i) => client.set(`shared.n${100 + i}`, i)));
    const page = await open(t);
    await follow(page, t.name);
    await follow(page, "variables");
    await rows(page, 50);
    await press(page, "Next");
    await rows(page, 21);
    await page.getByRole("searchbox").fill("shared.n16");
    await rows(page, 10);

    await client.set("shared.n160", "long ".repeat(50));
    await page.locator("summary").click();
    await client.set("shared.n161", "changed");
    await shows(page, "tbody", "changed");
    assert.ok(await page.locator("pre").isVisible(), "an opened value stays open");
  });

  it("bans a player from a match, and lets them back", async (t) => {
    const players = rig(t, server);
    const [, honest] = await players.table({ profile: { name: "Cheat" }, onerror() {} }, {});
    const page = await open(t);
    await follow(page, t.name);
    await follow(page, "matches");
    await follow(page, "Cheat");
    await press(page, "ban");
    await page.getByLabel("Reason").fill("too good");
    await press(page.locator("dialog"), "Ban");
    assert.equal((await honest.ended).reason, "opponent_left");

    await follow(page, "bans");
    await shows(page, "tbody", "too good");
    await press(page, "unban");
    await press(page.locator("dialog"), "Unban");
    await rows(page, 0);
    assert.equal(admin("bans", t.name), "");
  });
});
