import assert from "node:assert/strict";
import { describe, it } from "node:test";
import WebSocket from "ws";
import { pair } from "../../clients/js/duovar.js";
import { dataOf, range, recorder, rig, runNode, serve, take, together, until } from "./rig.js";

const server = await serve(`
games:
  arena: {queues: {default: {max_matches: 1}}}
  hasty: {queues: {default: {handshake: 300ms}}}
`);
const never = () => new Promise(() => {});

describe("pair", together, () => {
  it("seats two players and reports each state", async (t) => {
    const onstatus = recorder();
    const [a, b] = await rig(t, server, "a game/with ☃?").table({ onstatus, profile: { name: "A" } }, { url: `${server.http}/` });
    assert.deepEqual(onstatus.states(), ["queued", "matching", "matched"]);
    assert.deepEqual([a.id, a.seed, a.players, a.seat + b.seat], [b.id, b.seed, b.players, 1]);
    assert.deepEqual(b.profiles[a.seat], { name: "A" });
  });

  it("carries JSON and bytes in one order", async (t) => {
    const [a, b] = await rig(t, server).table({}, {});
    const reused = Uint8Array.of(9, 1, 2, 9);
    const json = { snake_case: [null, 0.1 + 0.2, 1e21, 2 ** 60, -(2n ** 70n), "12345678901234567890", '\\ud83d"'] };
    for (const data of [json, reused.subarray(1, 3), undefined, new ArrayBuffer(0), "😀".slice(1)]) a.send(data);
    reused.fill(0);
    const expected = [json, Uint8Array.of(1, 2), null, new Uint8Array(0), "\ufffd"];
    assert.deepEqual(await take(b, 5), expected.map((data, i) => ({ from: a.seat, seq: i + 1, data })));
  });

  it("carries random values exactly", async (t) => {
    let seed = 1;
    const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
    const pick = (choices) => choices[below(choices.length)];
    const some = (make) => range(below(5)).map(make);
    const digits = () => range(1 + below(25)).map(() => below(10)).join("");
    const text = () => some(() => pick(['"', "\\", "\\ud800", ":", " ", "-", "😀", "\n", "$1", digits()])).join("");
    const value = (depth) =>
      pick([
        text,
        () => (BigInt(digits()) + 2n ** 53n) * pick([1n, -1n]),
        () => Number(`${digits()}e${below(60) - 30}`),
        () => (depth ? some(() => value(depth - 1)) : null),
        () => (depth ? Object.fromEntries(some(() => [text(), value(depth - 1)])) : true),
      ])();
    const [a, b] = await rig(t, server).table({}, {});
    const sent = range(100).map(() => range(30).map(() => value(4)));
    for (const data of sent) a.send(data);
    assert.deepEqual(dataOf(await take(b, sent.length)), sent);
  });

  it("refuses what the server would, without upsetting the numbering", async (t) => {
    const [a, b] = await rig(t, server).table({}, {});
    const nested = (depth) => (depth ? [nested(depth - 1)] : 0);
    assert.throws(() => a.send("☃".repeat(50_000)), { code: "too_large" });
    assert.throws(() => a.send(nested(64)), { code: "too_deep" });
    for (const to of [a.seat, 2, -1, "0"]) assert.throws(() => a.send(1, { to }), { code: "bad_request" });
    for (const data of [() => {}, Symbol(), { toJSON() {} }]) assert.throws(() => a.send(data), { code: "bad_request" });
    a.send(nested(63));
    a.send(new Uint8Array(130_000));
    assert.deepEqual((await take(b, 2)).map(({ seq }) => seq), [1, 2]);
  });

  it("delivers all that was sent before leave, at the server's rate", async (t) => {
    const onconnection = recorder();
    const [a, b] = await rig(t, server).table({ onconnection }, {});
    for (const n of range(800)) a.send(n);
    a.leave();
    assert.equal(await a.send("too late"), false);
    assert.deepEqual(dataOf(await take(b)), range(800));
    assert.deepEqual([await a.ended, await b.ended], [{ reason: "left" }, { reason: "opponent_left" }]);
    assert.deepEqual(onconnection.calls, [true], "never closed for going too fast");
  });

  it("keeps to the byte rate", async (t) => {
    const onconnection = recorder();
    const [a, b] = await rig(t, server).table({ onconnection }, {});
    for (const n of range(30)) a.send(new Uint8Array(100_000).fill(n));
    assert.deepEqual(dataOf(await take(b, 30)).map((bytes) => bytes[99_999]), range(30));
    assert.deepEqual(onconnection.calls, [true]);
  });

  it("waits for the running game in a capped queue", async (t) => {
    const players = rig(t, server, "arena");
    const [a] = await players.table({}, {});
    const [third, fourth] = [recorder(), recorder()];
    const waiting = players.pair({ onstatus: third });
    await third.until("queued");
    const next = Promise.all([waiting, players.pair({ onstatus: fourth })]);
    const { ticket, ahead, last } = await fourth.until("queued");
    assert.deepEqual({ ticket, ahead, last }, { ticket: 3, ahead: 1, last: true });
    a.leave();
    const [c, d] = await next;
    assert.equal(c.id, d.id);
  });

  it("queues again four seconds after losing its seat", async (t) => {
    const players = rig(t, server, "hasty");
    const onstatus = recorder();
    let offers = 0;
    const slow = players.pair({ onstatus, accept: () => offers++ > 0 || never() });
    const { values } = await (await players.connect()).watch("match.");
    const partner = players.pair();
    await until(() => [...values.values()].includes("connected"));
    const since = performance.now();
    const [b, c] = await Promise.all([partner, players.pair()]);
    assert.equal(b.id, c.id);
    assert.deepEqual(await onstatus.until("displaced"), { state: "displaced", reason: "taken", retryMs: 4000 });
    await Promise.all([slow, players.pair()]);
    assert.ok(performance.now() - since > 3900);
    assert.deepEqual(onstatus.states(), ["queued", "matching", "displaced", "queued", "matching", "matched"]);
  });

  it("leaves when accept says no, and the other plays on", async (t) => {
    const players = rig(t, server);
    const willing = players.pair();
    await assert.rejects(players.pair({ accept: async () => false }), { code: "declined" });
    const [a, b] = await Promise.all([willing, players.pair({ accept: () => true })]);
    assert.equal(a.id, b.id);
  });

  it("gives the ticket back when cancelled, but keeps a match", async (t) => {
    const players = rig(t, server);
    const { values } = await (await players.connect()).watch("queue.default.length");
    const [waiting, playing] = [new AbortController(), new AbortController()];
    const cancelled = players.pair({ signal: waiting.signal });
    await until(() => values.get("queue.default.length") === 1);
    waiting.abort();
    await assert.rejects(cancelled, { name: "AbortError" });
    await until(() => !values.get("queue.default.length"));
    await assert.rejects(players.pair({ signal: waiting.signal }), { name: "AbortError" });

    const [a, b] = await players.table({ signal: playing.signal }, {});
    playing.abort();
    a.send("still here");
    assert.deepEqual(dataOf(await take(b, 1)), ["still here"]);
  });

  it("sends to one seat, and plays on when one of three leaves", async (t) => {
    const onpresence = recorder();
    const [a, b, c] = await rig(t, server).table({ size: 3 }, { size: 3 }, { size: 3, onpresence });
    a.send("secret", { to: b.seat });
    a.send("public");
    await a.leave();
    assert.deepEqual(dataOf(await take(b, 2)), ["secret", "public"]);
    await until(() => c.presence[a.seat] === "left");
    assert.deepEqual(onpresence.calls.at(-1), [a.seat, "left"]);
    b.send("and on");
    assert.deepEqual(dataOf(await take(c, 2)), ["public", "and on"]);
  });

  it("plays one rematch when both ask, and none when one leaves", async (t) => {
    const onrematch = recorder();
    const [a, b] = await rig(t, server).table({}, { onrematch });
    a.send("good game");
    const asked = a.rematch();
    assert.deepEqual(await until(() => onrematch.calls[0]), [a.seat]);
    const [a2, again, b2] = await Promise.all([asked, a.rematch(), b.rematch()]);
    assert.deepEqual([a2 === again, a2.id === b2.id, a2.id === a.id], [true, true, false]);
    assert.deepEqual([dataOf(await take(b)), await b.ended], [["good game"], { reason: "rematch" }]);
    a2.send("second game");
    assert.deepEqual(await take(b2, 1), [{ from: a2.seat, seq: 1, data: "second game" }]);
    b2.leave();
    assert.equal(await a2.rematch(), null);
  });

  it("calls off a rematch that has not begun", async (t) => {
    let offers = 0;
    const [a, b] = await rig(t, server).table({ accept: () => offers++ === 0 || never() }, {});
    a.rematch();
    b.rematch();
    await Promise.all([a.ended, b.ended]);
    a.leave();
    assert.deepEqual([await a.next, await b.next], [null, null]);
  });

  it("resumes after being closed for going too fast", async (t) => {
    class Unpaced extends WebSocket {
      emit(event, data, ...rest) {
        const withoutRate = event === "message" ? Buffer.from(String(data).replace('"rate"', '"unknown"')) : data;
        return super.emit(event, withoutRate, ...rest);
      }
    }
    const onconnection = recorder();
    const [a, b] = await rig(t, server).table({ WebSocket: Unpaced, onconnection }, {});
    for (const n of range(700)) a.send(n);
    assert.deepEqual(dataOf(await take(b, 700)), range(700));
    assert.ok(onconnection.calls.includes(false));
  });

  it("plays match after match on one client", async (t) => {
    const players = rig(t, server);
    const clients = [await players.connect(), await players.connect()];
    const ids = new Set();
    for (const round of range(5)) {
      const [a, b] = await Promise.all(clients.map((client) => client.pair()));
      assert.equal(await clients[0].pair(), a);
      ids.add(a.id);
      a.send(round);
      assert.deepEqual(dataOf(await take(b, 1)), [round]);
      a.leave();
      b.leave();
    }
    assert.equal(ids.size, 5);
  });

  it("lets Node exit once the match is over", async (t) => {
    const program = runNode(t, `
      import { pair } from "./duovar.js";
      const match = await pair("${server.ws}", "exit", { timeoutMs: 30000 });
      match.send("bye");
      match.leave();
      await match.ended;
      setTimeout(() => console.log("lingering"), 8000).unref();`);
    assert.deepEqual(dataOf(await take(await rig(t, server, "exit").pair())), ["bye"]);
    assert.deepEqual([await program.exited, program.output], [0, ""]);
  });

  it("names the cause of each bad call", async (t) => {
    const players = rig(t, server);
    const dead = await players.proxy();
    dead.down();
    await assert.rejects(pair("localhost:7420", "g", { WebSocket }), { code: "bad_request", message: /ws:\/\/localhost:7420/ });
    await assert.rejects(pair(server.ws, undefined, { WebSocket }), { code: "bad_request" });
    await assert.rejects(players.pair({ identity: "forever" }), { message: /"lasting"/ });
    await assert.rejects(players.pair({ url: dead.ws, timeoutMs: 500 }), { code: "unreachable", message: RegExp(dead.ws) });
    await assert.rejects(players.pair({ token: "forged" }), { code: "bad_token" });
    await assert.rejects(players.pair({ profile: "x".repeat(2000) }), { code: "too_large" });
    await assert.rejects(players.pair({ size: 1 }), { code: "bad_size" });
    await assert.rejects(players.pair({ queue: "a.b" }), { code: "bad_name" });
    await assert.rejects(players.pair({ queue: 7 }), { code: "bad_request" });
    await assert.rejects(rig(t, server, "g".repeat(1000)).pair(), { code: "bad_name" });
  });
});
