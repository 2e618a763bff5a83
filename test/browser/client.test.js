// What the client does only in a browser: identities, reloads and hidden tabs.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { dataOf, range, recorder, rig, serve, take, until } from "../js/rig.js";
import { skip, startChromium } from "./chromium.js";

const server = await serve();
const blank = `${server.http}/livez`;

/** Calls one of the client's entry points in a page, for the test's game, and keeps the result as `globalThis[entry]`. */
function call(t, page, entry, { url = server.ws, ...options } = {}) {
  return page.evaluate(
    async ([entry, ...args]) => {
      globalThis.duovar = await import("/duovar.js");
      const { player, id } = (globalThis[entry] = await globalThis.duovar[entry](...args));
      return player ?? id;
    },
    [entry, url, t.name, { timeoutMs: 30_000, ...options }],
  );
}
const nextMessage = (page) => page.evaluate("pair[Symbol.asyncIterator]().next().then(({ value }) => value.data)");

describe("the client in Chromium", { skip, timeout: 300_000 }, () => {
  let browser;
  before(async () => (browser = await startChromium()));
  after(() => browser.stop());

  it("gives each tab its own player, who survives a reload", async (t) => {
    const [a, b] = [await browser.window(t, blank), await browser.window(t, blank)];
    const player = await call(t, a, "connect");
    await a.reload();
    assert.equal(await call(t, a, "connect"), player);
    const others = [await call(t, b, "connect"), await call(t, a, "connect", { identity: "separate" }), await call(t, a, "connect", { slot: "2" })];
    assert.equal(new Set([player, ...others]).size, 4);
  });

  it("makes a duplicated tab a new player, connected or not", async (t) => {
    const original = await browser.window(t, blank);
    const player = await call(t, original, "connect");
    for (const step of ["connect.get('online')", "connect.close()"]) {
      // A window that a page opens starts with a copy of its sessionStorage, as a duplicate does.
      const duplicate = await browser.adopt(t, () => original.evaluate(() => void open(location.href)));
      await duplicate.waitForURL(blank);
      assert.equal(await duplicate.evaluate(() => sessionStorage.length), 1);
      assert.notEqual(await call(t, duplicate, "connect"), player);
      await original.evaluate(step);
      assert.notEqual(await call(t, duplicate, "connect"), player);
    }
    assert.equal(await call(t, original, "connect"), player);
  });

  it("hands a lasting identity to the newest tab, even if the older was offline", async (t) => {
    const proxy = await rig(t, server).proxy();
    const options = { identity: "lasting", url: [proxy.ws] };
    const [a, b] = [await browser.window(t, blank), await browser.window(t, blank)];
    const player = await call(t, a, "connect", options);
    proxy.down();
    assert.equal(await call(t, b, "connect", { ...options, url: [proxy.ws, server.ws] }), player);
    assert.equal(await a.evaluate("connect.closed.then(({ code }) => code)"), "replaced");
    await b.evaluate("connect.set(`player.${connect.player}.data.save`, 1)");
  });

  it("finds a new match straight after leaving one", async (t) => {
    const bots = rig(t, server);
    const page = await browser.window(t, blank);
    const [, old] = await Promise.all([call(t, page, "pair"), bots.pair()]);
    const again = `pair.send("bye"); pair.leave(); duovar.pair("${server.ws}", "${t.name}").then(({ id }) => id)`;
    const [id, fresh] = await Promise.all([page.evaluate(again), bots.pair()]);
    assert.deepEqual([id, dataOf(await take(old))], [fresh.id, ["bye"]]);
  });

  it("keeps unsent and unread messages through a reload", async (t) => {
    const bots = rig(t, server);
    const proxy = await bots.proxy();
    const page = await browser.window(t, blank);
    const [id, bot] = await Promise.all([call(t, page, "pair", { url: proxy.ws }), bots.pair()]);
    bot.send("read");
    bot.send("unread");
    assert.equal(await nextMessage(page), "read");
    await page.evaluate("pair.send('arrived')");
    assert.deepEqual(dataOf(await take(bot, 1)), ["arrived"]);
    proxy.silence();
    await page.evaluate("pair.send(2n ** 64n); addEventListener('pagehide', () => pair.send(Uint8Array.of(1, 2)))");
    await page.reload();
    assert.equal(await call(t, page, "pair", { url: proxy.ws }), id);
    await page.evaluate("pair.send('new')");
    assert.equal(await nextMessage(page), "unread");
    assert.deepEqual(dataOf(await take(bot, 3)), [2n ** 64n, Uint8Array.of(1, 2), "new"]);
  });

  it("goes on with lockstep after a reload", async (t) => {
    const pages = [await browser.window(t, blank), await browser.window(t, blank)];
    await Promise.all(pages.map((page) => call(t, page, "pair")));
    const playUpTo = (page, last) =>
      page.evaluate(async (last) => {
        const turns = [];
        for await (const turn of globalThis.duovar.lockstep(globalThis.pair, { input: Math.random })) {
          turns.push(turn);
          if (turn.turn === last) return turns;
        }
      }, last);
    const steady = playUpTo(pages[0], 39);
    const early = await playUpTo(pages[1], 19);
    await pages[1].reload();
    await call(t, pages[1], "pair");
    assert.deepEqual([...early, ...(await playUpTo(pages[1], 39))], await steady);
    assert.deepEqual((await steady).map(({ turn }) => turn), range(40));
  });

  it("is away while hidden, and still notices a silent network", async (t) => {
    const bots = rig(t, server);
    const proxy = await bots.proxy();
    const page = await browser.window(t, blank);
    const onpresence = recorder();
    const [, bot] = await Promise.all([call(t, page, "pair", { url: proxy.ws }), bots.pair({ onpresence })]);
    await browser.tab(t, page);
    await until(() => onpresence.calls.at(-1)?.[1] === "away");
    proxy.silence();
    bot.send("anyone there?");
    assert.equal(await nextMessage(page), "anyone there?");
    await page.bringToFront();
    await until(() => onpresence.calls.at(-1)[1] === "present");
  });
});
