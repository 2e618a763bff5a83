// The nats command plays the game server here. `make test` builds it into .tools.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { findProgram } from "../programs.js";
import { recorder, rig, serve, until } from "./rig.js";

const { path: nats, skip } = findProgram("NATS_CLI", "nats");
const server = await serve("games: {shooter: {queues: {default: {hand_off: true}}}}");

async function ask(request) {
  const login = ["--no-context", "--server", server.nats, "--nkey", join(server.data, "admin.nk")];
  const body = JSON.stringify({ server: "arena", address: "udp://arena.test:9000", ...request });
  const { stdout } = await promisify(execFile)(nats, [...login, "request", "--raw", "duovar-admin.shooter.request", body]);
  return JSON.parse(stdout).ev === "ok";
}

test("a match that is handed off names its game server, which ends it", { skip, timeout: 90_000 }, async (t) => {
  const players = rig(t, server, "shooter");
  const client = await players.connect();
  const onstatus = recorder();
  const found = Promise.all([client.pair({ onstatus }), players.pair()]);
  await until(async () => (await ask({ op: "register", capacity: 1 })) && ask({ op: "accept", match: (await onstatus.until("matching")).match }));
  const [a, b] = await found;
  assert.deepEqual([a.server.address, b.server.address], ["udp://arena.test:9000", "udp://arena.test:9000"]);
  assert.notEqual(a.server.token, b.server.token);

  assert.deepEqual(await a.leave(), { reason: "left" });
  assert.equal((await client.pair()).id, a.id, "the seat is kept");
  await ask({ op: "finish", match: a.id });
  assert.deepEqual(await b.ended, { reason: "finished" });
});
