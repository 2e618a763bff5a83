// Runs the manual's player, twice, against the example game server.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import WebSocket from "ws";
import { root } from "../server.js";
import { rig, runNode, serve } from "./rig.js";

const server = await serve(readFileSync(`${root}/clients/gameserver/example/duovar.yaml`, "utf8"));
const program = `${root}/.tools/example-game-server`;
execFileSync("go", ["build", "-buildvcs=false", "-o", program, "./clients/gameserver/example"], { cwd: root, stdio: "inherit" });

/** Starts the example, and returns what stops it in good order. */
function host(t, ...flags) {
  const child = spawn(program, ["-nats-url", server.nats, "-nkey", `${server.data}/admin.nk`, ...flags], { stdio: ["ignore", "ignore", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  return async () => {
    child.kill("SIGTERM");
    assert.deepEqual(await once(child, "close"), [0, null]);
  };
}

async function bid(address, offer) {
  const socket = new WebSocket(address);
  await once(socket, "open");
  socket.send(JSON.stringify(offer));
  return JSON.parse((await once(socket, "message"))[0]);
}

it("docs/handoff.md", { timeout: 90_000 }, async (t) => {
  const stop = host(t);
  const [, source] = readFileSync(`${root}/docs/handoff.md`, "utf8").match(/```js\n([^]*?)```/);
  const expected = [...source.matchAll(/\/\/ → (.*)/g)].map(([, line]) => line).sort();
  for (const player of [1, 2].map(() => runNode(t, source.replace("ws://localhost:7420", server.ws)))) {
    assert.equal(await player.exited, 0);
    assert.deepEqual(player.output.match(/.+/g).sort(), expected);
  }
  await stop();
});

it("the example refuses a bad token, and ends an auction that a player never comes to", { timeout: 90_000 }, async (t) => {
  const stop = host(t, "-bid-time", "4s");
  const [comes, stays] = await rig(t, server, "auction").table({}, {});
  const { address, token } = comes.server;
  assert.match((await bid(address, { token: token.slice(0, -8), bid: 9 })).error, /not valid/);
  const { bids, winner } = await bid(address, { token, bid: 1 });
  assert.deepEqual([bids[comes.seat], bids[stays.seat], winner], [1, null, comes.seat]);
  assert.equal((await stays.ended).reason, "finished");
  await stop();
});
