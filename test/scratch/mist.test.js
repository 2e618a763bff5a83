import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { rig, runNode, serve, until } from "../js/rig.js";
import { bot } from "./helpers.js";

const server = await serve();

test("the manual's bot answers another bot", async (t) => {
  const manual = readFileSync(new URL("../../docs/scratch-protocol.md", import.meta.url), "utf8");
  const source = manual.match(/```js\n(.*?)```/s)[1].replace("ws://localhost:7420", server.ws);
  assert.ok(source.includes(`cloudHost: "${server.ws}"`));
  runNode(t, source);
  const asker = bot(t, server, 123);
  asker.set("question", 21);
  assert.deepEqual(await once(asker, "set"), ["☁ answer", 42]);
});

test("values survive kill -9", async (t) => {
  const writer = bot(t, server, "killed");
  const values = { "☁ z": "007", "☁ a": "3537.100000000556922", "☁ long": "9".repeat(100_000), "☁ m": -1.5 };
  writer.set("m", 1000);
  for (const [name, value] of Object.entries(values)) writer.set(name, value);
  const web = await rig(t, server, "killed").connect();
  await until(async () => (await web.get("shared.☁ m"))?.value === -1.5);
  writer.close();
  await server.kill();
  await server.start();

  const listed = [];
  bot(t, server, "killed").on("set", (...variable) => listed.push(variable));
  await until(() => listed.length === 4);
  assert.deepEqual(listed, Object.entries({ "☁ m": 0, ...values }));
});
