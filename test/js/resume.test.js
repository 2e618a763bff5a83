import assert from "node:assert/strict";
import { rm } from "node:fs/promises";
import { describe, it } from "node:test";
import { dataOf, ownServer, range, recorder, rig, runNode, serve, take, together, until } from "./rig.js";

const server = await serve(`
limits: {messages_per_second: 0, bytes_per_second: 0}
games:
  brief: {queues: {default: {grace: 2s}}}
  brief line: {queues: {default: {grace: 2s}}}
`);

/** Answers each number with the next few, and calls `disturb` now and then. Returns what it got. */
async function rally(match, total, disturb = () => {}) {
  const got = [];
  const encode = (n) => (n % 3 ? n : Uint16Array.of(n));
  for (const n of range(10)) match.send(encode(n));
  for await (const { data } of match) {
    if (got.push(data instanceof Uint8Array ? new Uint16Array(data.buffer)[0] : data) === total) break;
    if (got.length + 9 < total) match.send(encode(got.length + 9));
    await disturb(got.length);
  }
  return got;
}

describe("resuming", together, () => {
  it("delivers once and in order through cuts on both sides", async (t) => {
    const players = rig(t, server);
    const [left, right] = [await players.proxy(), await players.proxy()];
    const [a, b] = await players.table({ url: left.ws }, { url: right.ws });
    const got = await Promise.all([rally(a, 1000, (n) => n % 70 || left.cut()), rally(b, 1000, (n) => n % 110 || right.cut())]);
    assert.deepEqual(got, [range(1000), range(1000)]);
    assert.ok(left.connections > 5 && right.connections > 5);
  });

  it("delivers once and in order through kill -9 and SIGTERM", async (t) => {
    const [own, players] = await ownServer(t);
    const [a, b] = await players.table({}, {});
    const restart = async (n) => {
      if (n % 80) return;
      await own.kill(n === 160 ? "SIGTERM" : "SIGKILL");
      await own.start();
    };
    assert.deepEqual(await Promise.all([rally(a, 300, restart), rally(b, 300)]), [range(300), range(300)]);
  });

  it("applies each write once through cuts and kill -9", async (t) => {
    const [own, players] = await ownServer(t);
    const proxy = await players.proxy();
    const client = await players.connect({ url: proxy.ws });
    const adds = range(600).map(() => client.add("shared.n", 1));
    for (const n of [50, 200]) await adds[n].then(() => proxy.cut());
    await adds[400];
    await own.kill();
    await own.start();
    assert.deepEqual((await Promise.all(adds)).map(({ value }) => value - 1), range(600));
  });

  it("repeats the answer that a dead socket swallowed", async (t) => {
    const players = rig(t, server);
    const proxy = await players.proxy();
    const client = await players.connect({ url: proxy.ws });
    const { values } = await (await players.connect()).watch("shared.");
    proxy.silence({ mute: false });
    const written = client.set("shared.once", 1, { ifRev: 0 });
    await until(() => values.has("shared.once"));
    proxy.cut();
    assert.equal((await written).rev, (await client.get("shared.once")).rev);
  });

  it("reports no gap when it was cut off as the match began", async (t) => {
    const players = rig(t, server);
    const proxy = await players.proxy();
    const accept = () => {
      proxy.silence({ mute: false });
      return true;
    };
    const found = players.pair({ url: proxy.ws, accept });
    const b = await players.pair();
    proxy.cut();
    (await found).send("first");
    assert.deepEqual(dataOf(await take(b, 1)), ["first"]);
  });

  it("notices a silent network", async (t) => {
    const players = rig(t, server);
    const proxy = await players.proxy();
    const onconnection = recorder();
    const [a, b] = await players.table({ url: proxy.ws, onconnection }, {});
    proxy.silence();
    a.send("from a");
    b.send("from b");
    assert.deepEqual(dataOf([...(await take(a, 1)), ...(await take(b, 1))]), ["from b", "from a"]);
    assert.deepEqual(onconnection.calls, [true, false, true]);
  });

  it("does not take its own pause for a silent network", async (t) => {
    const players = rig(t, server, "pause");
    const proxy = await players.proxy();
    const program = runNode(t, `
      import { pair } from "./duovar.js";
      const match = await pair("${proxy.ws}", "pause", { timeoutMs: 30000 });
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4500);
      for await (const { data } of match) match.send(data);`);
    const onstatus = recorder();
    const match = await players.pair({ onstatus });
    match.send("awake?");
    assert.deepEqual(dataOf(await take(match, 1)), ["awake?"]);
    await until(() => onstatus.states().slice(-2).join() === "opponent_offline,matched");
    await match.leave();
    assert.deepEqual([await program.exited, proxy.connections], [0, 1]);
  });

  it("delivers a last message and the leave that were given while offline", async (t) => {
    const players = rig(t, server);
    const proxy = await players.proxy();
    const onstatus = recorder();
    const [a, b] = await players.table({ url: proxy.ws }, { onstatus });
    proxy.down();
    assert.deepEqual((await onstatus.until("opponent_offline")).seats, [a.seat]);
    a.send("checkmate");
    a.leave();
    proxy.up();
    assert.deepEqual([dataOf(await take(b)), await b.ended], [["checkmate"], { reason: "opponent_left" }]);
  });

  it("gets the last messages of a match that ended while it was offline", async (t) => {
    const players = rig(t, server);
    const proxy = await players.proxy();
    const [a, b] = await players.table({ url: proxy.ws }, {});
    proxy.down();
    b.send("checkmate");
    await b.leave();
    proxy.up();
    assert.deepEqual([dataOf(await take(a)), await a.ended], [["checkmate"], { reason: "opponent_left" }]);
  });

  it("tells each side why a match ended after grace", async (t) => {
    const players = rig(t, server, "brief");
    const proxy = await players.proxy();
    const [a, b] = await players.table({ url: proxy.ws }, {});
    proxy.down();
    assert.deepEqual(await b.ended, { reason: "opponent_offline" });
    proxy.up();
    assert.deepEqual(await a.ended, { reason: "timed_out" });
  });

  it("keeps its ticket through a cut, and draws another once that has lapsed", async (t) => {
    const players = rig(t, server, "brief line");
    const proxy = await players.proxy();
    const { values } = await (await players.connect()).watch("queue.");
    const onstatus = recorder();
    const found = players.pair({ url: proxy.ws, onstatus });
    await onstatus.until("queued");
    onstatus.calls.length = 0;
    proxy.cut();
    assert.equal((await onstatus.until("queued")).ticket, 0);
    proxy.down();
    await until(() => !values.get("queue.default.length"));
    proxy.up();
    assert.equal((await onstatus.until("displaced")).reason, "timed_out");
    await Promise.all([found, players.pair()]);
    assert.equal(values.get("queue.default.next_ticket"), 3);
  });

  it("moves on to the next address", async (t) => {
    const players = rig(t, server);
    const proxies = [await players.proxy(), await players.proxy(), await players.proxy()];
    proxies[0].down();
    const [a, b] = await players.table({ url: proxies.map(({ ws }) => ws) }, {});
    proxies[1].down();
    a.send("over here");
    assert.deepEqual(dataOf(await take(b, 1)), ["over here"]);
    assert.equal(proxies[2].connections, 1);
  });

  it("works with Node's own WebSocket", async (t) => {
    const players = rig(t, server, "native");
    const [dead, proxy] = [await players.proxy(), await players.proxy()];
    dead.down();
    const program = runNode(t, `
      import { pair } from "./duovar.js";
      const match = await pair(["${dead.ws}", "${proxy.ws}"], "native", { timeoutMs: 30000 });
      for await (const { data } of match) match.send(data);`);
    const match = await players.pair();
    assert.deepEqual(await rally(match, 100, (n) => n % 30 || proxy.cut()), range(100));
    await match.leave();
    assert.equal(await program.exited, 0);
  });

  it("gives way to a newer connection, which carries on the match", async (t) => {
    const players = rig(t, server);
    const older = await players.connect();
    const [a, b] = await Promise.all([older.pair(), players.pair()]);
    a.send("one");
    await take(b, 1);
    const again = await players.pair({ token: older.token });
    assert.deepEqual([await a.ended, (await older.closed).code], [{ reason: "replaced" }, "replaced"]);
    await assert.rejects(older.get("online"), { code: "replaced" });
    assert.deepEqual([again.id, again.seat, again.resumed], [a.id, a.seat, true]);
    again.send("two");
    const [gap, two] = await take(b, 2);
    assert.deepEqual([gap.gap, two.data], [true, "two"], "the older may have had more to send");
  });

  it("reports a gap when the server's and the sender's copies are both gone", async (t) => {
    const [own, players] = await ownServer(t);
    const [left, right] = [await players.proxy(), await players.proxy()];
    const sender = await players.connect({ url: left.ws });
    const [a, b] = await Promise.all([sender.pair(), players.pair({ url: right.ws })]);
    right.down();
    a.send("lost");
    await sender.get("online");
    left.down();
    await own.kill();
    await own.start();
    right.up();
    (await players.pair({ token: sender.token })).send("found");
    const [gap, found] = await take(b, 2);
    assert.deepEqual([gap.gap, gap.from, found.data], [true, a.seat, "found"]);
    left.up();
  });

  it("slows a sender to its reader's pace, then refuses, and drops nothing", async (t) => {
    const [a, b] = await rig(t, server).table({}, {});
    let sent = 0;
    let taken = 0;
    assert.throws(() => {
      for (; ; sent++) a.send(sent).then(() => taken++);
    }, { code: "backlog" });
    await until(() => taken);
    assert.deepEqual([sent, taken], [16_384, 4096]);
    assert.deepEqual(dataOf(await take(b, sent)), range(sent));
  });

  it("starts again as a new guest on a server that has lost its data", async (t) => {
    const [own, players] = await ownServer(t);
    const client = await players.connect();
    const { player } = client;
    const [a] = await Promise.all([client.pair(), players.pair()]);
    await own.kill();
    await rm(own.data, { recursive: true });
    await own.start();
    assert.deepEqual(await a.ended, { reason: "timed_out" });
    assert.equal((await client.add("shared.n", 1)).value, 1);
    assert.notEqual(client.player, player);
  });
});
