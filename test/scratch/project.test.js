// The shipped project, packaged as its users would and run by TurboWarp's VM in Chromium.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { skip, startChromium } from "../browser/chromium.js";
import { recorder, rig, serve, until } from "../js/rig.js";
import { packaged } from "./helpers.js";

const server = await serve();

describe("tug of war", { skip, timeout: 180_000 }, () => {
  let chromium;
  const site = createServer(async (request, response) => {
    const page = request.url === "/favicon.ico" ? "" : await packaged(server, request.url.slice(1));
    response.setHeader("Content-Type", "text/html").end(page);
  });
  before(async () => {
    await once(site.listen(0, "127.0.0.1"), "listening");
    chromium = await startChromium();
  });
  after(async () => {
    await chromium.stop();
    site.close();
  });

  async function open(t, game) {
    const page = await chromium.window(t, `http://127.0.0.1:${site.address().port}/${game}`, { width: 240, height: 180 });
    const look = () =>
      page.evaluate(() => {
        const [stage, knot] = globalThis.vm.runtime.targets;
        return stage && { backdrop: stage.getCostumes()[stage.currentCostume].name, says: knot.getCustomState("Scratch.looks")?.text };
      });
    return {
      page,
      variable: (name) => page.evaluate((name) => Number(globalThis.scaffolding.getVariable(name)), name),
      shows: (backdrop, says) => until(async () => (await look())?.backdrop === backdrop && (!says || (await look()).says === says)),
      click: () => page.mouse.click(120, 20),
      stop: () => page.evaluate(() => globalThis.vm.stopAll()),
    };
  }

  test("two projects pair and play while a third waits", async (t) => {
    const first = await open(t, "three");
    await first.shows("queued", "0 ahead of you");
    const second = await open(t, "three");
    await first.shows("playing", "Seat 1");
    await second.shows("playing", "Seat 2");
    const third = await open(t, "three");
    await third.shows("queued", "0 ahead of you");

    await until(() => first.click().then(async () => (await first.variable("my move")) === 10));
    await first.shows("playing", "You win!");
    await second.shows("playing", "You lose!");
    await third.shows("queued");

    await second.page.keyboard.press("Space");
    await first.shows("gone");
    await third.shows("playing", "Seat 1");
    await second.shows("playing", "Seat 2");
  });

  test("a project meets the JavaScript client, is present while hidden, and offline once stopped", async (t) => {
    const project = await open(t, "mixed");
    await project.shows("queued");
    const onpresence = recorder();
    const match = await rig(t, server, "mixed").pair({ onpresence });
    const heard = [];
    void (async () => {
      for await (const { data } of match) heard.push(Number(data));
    })();
    await project.shows("playing", "Seat 1");
    match.send(3);
    await until(async () => (await project.variable("lead")) === -3);
    await until(() => project.click().then(() => heard.some((pulls) => pulls > 0)));

    await chromium.tab(t, project.page);
    const before = heard.length;
    await until(() => heard.length > before + 5);
    assert.notEqual(onpresence.calls.at(-1)?.[1], "offline");

    await project.stop();
    await until(() => onpresence.calls.at(-1)?.[1] === "offline");
  });
});
