import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { replay } from "../../clients/demo/rules.js";
import { ownServer, until } from "../js/rig.js";
import { skip, startChromium } from "./chromium.js";

const GAME = "four-in-a-row";
const PHONE = { width: 360, height: 700 };

/** Each test has its own server, since the demo has one queue. */
async function demo(t) {
  const [server, bots] = await ownServer(t, GAME);
  return { server, url: server.http, bots };
}

// These poll from outside, because a hidden page has no animation frames.
const read = (place, selector) => place.locator(selector).allTextContents();
const says = (place, words) => until(async () => (await read(place, ".words")).join().match(words));
const inState = (page, state) => until(() => page.locator(`.table[data-state="${state}"]`).count());
const discs = (place, count) => until(async () => (await place.locator(".board .disc").count()) === count);
const press = (place, name) => place.getByRole("button", { name }).click();

/** Returns two tables, the one that moves first first. */
async function inTurnOrder(a, b) {
  await Promise.all([a, b].map((place) => says(place, /Your move|is thinking/)));
  return (await read(a, ".headline"))[0] === "Your move" ? [a, b] : [b, a];
}

async function play(tables, columns) {
  for (const [move, column] of columns.entries()) {
    await says(tables[move % 2], /Your move/);
    await press(tables[move % 2], `Column ${column}`);
  }
}

describe("the rules", () => {
  const moves = (text) => [...text].map(Number);

  it("find four in each direction", () => {
    for (const game of ["0101010", "0011223", "01122323353", "65544343313"]) {
      assert.deepEqual([replay(moves(game)).winner, replay(moves(game.slice(0, -1))).over], [0, false], game);
    }
  });

  it("know a draw", () => {
    const { over, winner } = replay(moves("010101101010232323323232454545545454666666"));
    assert.deepEqual([over, winner], [true, undefined]);
  });

  it("stop at the first illegal move", () => {
    for (const bad of [7, -1, 0.5, "1", "length", null]) assert.deepEqual(replay([3, bad, 3]).moves, [3]);
    assert.equal(replay(moves("0000000")).moves.length, 6);
    assert.equal(replay(moves("01010102")).moves.length, 7);
    assert.deepEqual(replay({ length: 1e9 }).moves, []);
  });
});

describe("the demo", { skip, timeout: 300_000 }, () => {
  let browser;
  before(async () => (browser = await startChromium()));
  after(() => browser.stop());

  it("plays a whole game through a reload and a server crash, then a rematch", async (t) => {
    const { server, url } = await demo(t);
    const pages = await inTurnOrder(await browser.window(t, url), await browser.window(t, url, PHONE));
    const [first, second] = pages;
    await play(pages, [4, 1, 4, 2]);
    await discs(first, 4);
    await first.reload();
    await discs(first, 4);
    await server.kill();
    await says(first, /Reconnecting/);
    await server.start();
    await play(pages, [4, 3, 4]);
    await Promise.all([says(first, /You win/), says(second, / wins/)]);
    assert.equal(await second.locator(".winning").count(), 4);
    for (const page of pages) assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

    await press(second, "Rematch");
    await says(first, /wants a rematch/);
    await press(first, "Rematch");
    await Promise.all(pages.map((page) => discs(page, 0)));
    const [starter, follower] = await inTurnOrder(...pages);
    await starter.keyboard.press("2");
    await says(follower, /Your move/);
    await follower.keyboard.press("ArrowLeft");
    await follower.keyboard.press("Enter");
    await discs(starter, 2);

    await press(first, "New opponent");
    await Promise.all([inState(first, "queued"), says(second, /opponent left/)]);
  });

  it("pairs two tabs of one window, calling the hidden one by its title", async (t) => {
    const { url } = await demo(t);
    const older = await browser.window(t, url);
    await inState(older, "queued");
    const newer = await browser.tab(t, older, url);
    await until(async () => (await older.title()).includes("opponent is waiting"));
    await until(async () => (await read(newer, '[title$=".handshake"] dd span')).join() === "0,connected");
    await older.bringToFront();
    await Promise.all([inState(older, "matched"), inState(newer, "matched")]);
    assert.doesNotMatch(await older.title(), /waiting/);
    await until(async () => (await read(older, ".them small"))[0] === "away");
  });

  it("displaces a hidden tab, which queues again once it is back", async (t) => {
    const { url, bots } = await demo(t);
    const page = await browser.window(t, url);
    await inState(page, "queued");
    await browser.tab(t, page);
    const partner = bots.pair();
    await inState(page, "matching");
    await Promise.all([partner, bots.pair()]);
    await inState(page, "displaced");
    const since = performance.now();
    await page.bringToFront();
    await says(page, /ticket 3/);
    assert.ok(performance.now() - since > 3900);
  });

  it("reports a frozen tab as offline, and plays on when it thaws", async (t) => {
    const { url } = await demo(t);
    const [first, second] = await inTurnOrder(await browser.window(t, url), await browser.window(t, url));
    const thaw = await browser.freeze(second);
    await inState(first, "opponent_offline");
    await press(first, "Column 4");
    await thaw();
    await Promise.all([inState(first, "matched"), discs(second, 1)]);
  });

  it("shows two players side by side, with the variables changing", async (t) => {
    const { url } = await demo(t);
    const page = await browser.window(t, `${url}/?players=2`, { width: 1280, height: 800 });
    await play(await inTurnOrder(page.locator(".table").first(), page.locator(".table").last()), [1, 2]);
    await page.reload();
    await discs(page, 4);
    await until(async () => (await read(page, "dd :last-child")).join().match(/^2,2,0,null,ready,[23],[23]$/));
    await until(async () => (await read(page, '[title$=".beat"] dd')).every((trail) => /232|323/.test(trail)));
  });

  it("invites a friend by a link that works once", async (t) => {
    const { url } = await demo(t);
    const host = await browser.window(t, url);
    await press(host, "Play a friend");
    await inState(host, "room");
    const [link] = await read(host, ".link");
    await host.reload();
    await inState(host, "room");
    await inTurnOrder(host, await browser.window(t, link));
    await says(await browser.window(t, link), /no longer open/);
  });

  it("shows what an opponent wrote as text", async (t) => {
    const { url, bots } = await demo(t);
    const page = await browser.window(t, url);
    const bot = await bots.connect({ profile: { name: "<b id=bold>Eve</b>" } });
    const match = await bot.pair();
    match.send({ toString: 1 });
    await bot.set(`${match.prefix}note`, { toString: 1 });
    await bot.set(`${match.prefix}moves`, [3, "<b id=bold>"]);
    await discs(page, 1);
    assert.deepEqual([await read(page, ".them .name"), await page.locator("#bold").count()], [["<b id=bold>Eve</b>"], 0]);
  });
});
