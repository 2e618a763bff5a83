import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { range, recorder, rig, serve, take, together, until } from "./rig.js";

const server = await serve();

describe("variables", together, () => {
  it("are set, compared, added to and deleted", async (t) => {
    const client = await rig(t, server).connect();
    assert.equal(await client.get("shared.a"), undefined);
    const { rev } = await client.set("shared.a", { snake_case: null }, { ifRev: 0 });
    assert.deepEqual(await client.get("shared.a"), { value: { snake_case: null }, rev });
    await assert.rejects(client.set("shared.a", 1, { ifRev: 0 }), { name: "DuovarError", code: "conflict" });
    await assert.rejects(client.add("shared.a", 1), { code: "not_a_number" });
    await client.set("shared.a", 5, { ifRev: rev });
    const results = await Promise.all([client.add("shared.a", -2), client.max("shared.a", 1), client.max("shared.a", 9)]);
    assert.deepEqual(results.map(({ value }) => value), [3, 3, 9]);
    await assert.rejects(client.delete("shared.a", { ifRev: rev }), { code: "conflict" });
    await client.delete("shared.a");
    assert.equal(await client.get("shared.a"), undefined);
  });

  it("go on working after requests that were refused", async (t) => {
    const client = await rig(t, server).connect();
    await assert.rejects(client.set("online", 1), { code: "forbidden" });
    await assert.rejects(client.set(7, 1), { code: "bad_request" });
    await assert.rejects(client.set("shared.a", undefined), { code: "bad_request" });
    await assert.rejects(client.set("shared.a", "x".repeat(110_000)), { code: "too_large" });
    await assert.rejects(client.set("shared.a", "x".repeat(140_000)), { code: "too_large" });
    assert.equal((await client.add("shared.a", 1)).value, 1);
  });

  it("change together or not at all", async (t) => {
    const client = await rig(t, server).connect();
    const buy = () => client.txn([{ op: "add", name: "shared.gold", by: -3 }, { op: "set", name: "shared.sword", value: true, ifRev: 0 }]);
    assert.equal((await buy())[0].value, -3);
    await assert.rejects(buy(), { code: "conflict" });
    assert.equal((await client.get("shared.gold")).value, -3);
  });

  it("come back exactly", async (t) => {
    const client = await rig(t, server).connect();
    const { values } = await client.watch("shared.");
    const value = [2n ** 53n + 1n, -(10n ** 30n), Number.MAX_SAFE_INTEGER, 2 ** 70, 1 / 3, "9007199254740993", { '": 9007199254740993\\': 2n ** 64n }];
    await client.set("shared.big", value);
    assert.deepEqual((await client.get("shared.big")).value, value);
    assert.deepEqual(await until(() => values.get("shared.big")), value);
    await client.set("shared.n", Number.MAX_SAFE_INTEGER);
    assert.equal((await client.add("shared.n", 2)).value, 2n ** 53n + 1n);
  });

  it("expire", async (t) => {
    const client = await rig(t, server).connect();
    const onchange = recorder();
    await client.watch("shared.", onchange);
    await client.set("shared.brief", 1, { ttlMs: 300 });
    await until(() => onchange.calls.at(-1)?.deleted);
    assert.equal(await client.get("shared.brief"), undefined);
  });

  it("are listed across pages", async (t) => {
    const client = await rig(t, server).connect();
    await client.txn(range(10).map((n) => ({ op: "set", name: `shared.${n}`, value: n })));
    const valuesOf = async (options) => (await take(client.list("shared.", options))).map(({ value }) => value);
    assert.deepEqual(await valuesOf({ pageSize: 3 }), range(10));
    assert.deepEqual(await valuesOf({ after: "shared.7" }), [8, 9]);
    assert.deepEqual(await take(client.list("shared.none")), []);
  });

  it("are private to a player or a match", async (t) => {
    const players = rig(t, server);
    const [a, b, outsider] = [await players.connect(), await players.connect(), await players.connect()];
    const [match] = await Promise.all([a.pair(), b.pair()]);
    await a.set(`player.${a.player}.data.save`, 1);
    await a.set(`${match.prefix}board`, 2);
    assert.equal((await b.get(`${match.prefix}board`)).value, 2);
    await assert.rejects(b.get(`player.${a.player}.data.save`), { code: "forbidden" });
    await assert.rejects(outsider.get(`${match.prefix}board`), { code: "forbidden" });
  });

  it("lose no add among many, and close waits for them", async (t) => {
    const players = rig(t, server);
    const clients = await Promise.all(range(5).map(() => players.connect()));
    const adds = clients.flatMap((client) => range(400).map(() => client.add("shared.n", 1)));
    await Promise.all([...clients.map((client) => client.close()), ...adds]);
    await assert.rejects(clients[0].get("shared.n"), { code: "closed" });
    assert.equal((await (await players.connect()).get("shared.n")).value, 2000);
  });
});

describe("a watch", together, () => {
  it("reports after a reconnect just what changed, deletions too", async (t) => {
    const players = rig(t, server);
    const proxy = await players.proxy();
    const [writer, reader] = [await players.connect(), await players.connect({ url: proxy.ws })];
    for (const name of ["changed", "gone", "same"]) await writer.set(`shared.${name}`, 1);
    const onchange = recorder();
    const { values } = await reader.watch("shared.", onchange);
    assert.equal(onchange.calls.splice(0).length, 3);
    proxy.down();
    await Promise.all([writer.set("shared.changed", 2), writer.delete("shared.gone"), writer.set("shared.new", 3)]);
    proxy.up();
    await until(() => !values.has("shared.gone"));
    assert.deepEqual(onchange.calls.map(({ name, value, deleted }) => [name, deleted ?? value]), [
      ["shared.changed", 2],
      ["shared.new", 3],
      ["shared.gone", true],
    ]);
  });

  it("is not disturbed by others that overlap it", async (t) => {
    const client = await rig(t, server).connect();
    await client.set("shared.a", 1);
    const [kept, stopped] = [recorder(), recorder()];
    await client.watch("shared.", kept);
    for (const prefix of ["shared.", "shared.a"]) (await client.watch(prefix, stopped)).stop();
    await client.set("shared.a", 2);
    await until(() => kept.calls.length === 2);
    assert.deepEqual([kept, stopped].map(({ calls }) => calls.map(({ value }) => value)), [[1, 2], [1, 1]]);
  });

  it("follows the alternating beat", async (t) => {
    const client = await rig(t, server).connect();
    const onchange = recorder();
    await client.watch(`player.${client.player}.beat`, onchange);
    await until(() => onchange.calls.length >= 3);
    assert.match(onchange.calls.map(({ value }) => value).join(""), /^(010|101)/);
  });
});
