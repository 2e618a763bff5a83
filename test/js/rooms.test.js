import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { range, recorder, rig, serve, take, together, until } from "./rig.js";

const server = await serve(`
games:
  countdown: {queues: {default: {countdown: 200ms}}}
`);
const several = (players, count) => Promise.all(range(count).map(() => players.connect()));

describe("a room", together, () => {
  it("starts when its host begins", async (t) => {
    const [host, guest] = await several(rig(t, server), 2);
    const onchange = recorder();
    const made = await host.create({ private: true, size: 4, onchange });
    assert.deepEqual([made.host, made.players, made.private, made.size], [host.player, [host.player], true, 4]);
    await assert.rejects(made.begin(), { code: "too_few" });
    await assert.rejects(guest.join("NOSUCH"), { code: "not_found" });
    const joined = await guest.join(made.code.toLowerCase());
    await assert.rejects(joined.begin(), { code: "not_host" });
    await until(() => made.players.length === 2 && onchange.calls.length >= 2);
    await made.begin();
    const [a, b] = await Promise.all([made.match, joined.match]);
    assert.deepEqual([a.id, a.players.length, host.place, host.roomCode], [b.id, 2, "match", undefined]);
  });

  it("starts by itself when full, and ends the search that it replaces", async (t) => {
    const [host, guest] = await several(rig(t, server, "countdown"), 2);
    const made = await host.create({ private: true });
    const superseded = assert.rejects(guest.pair(), { code: "superseded" });
    const joined = await guest.join(made.code);
    await superseded;
    assert.equal((await made.match).id, (await joined.match).id);
  });

  it("says why a player is out, and passes on the host's role", async (t) => {
    const [host, second, third] = await several(rig(t, server), 3);
    const made = await host.create({ size: 4 });
    const [stays, kicked] = [await second.join(made.code), await third.join(made.code)];
    await made.kick(third.player);
    await assert.rejects(kicked.match, { code: "kicked" });
    await made.leave();
    await assert.rejects(made.match, { code: "left" });
    await until(() => stays.host === second.player);
  });

  it("is left by a player who queues", async (t) => {
    const players = rig(t, server);
    const host = await players.connect();
    const made = await host.create();
    const [a, b] = await Promise.all([host.pair(), players.pair()]);
    assert.equal(a.id, b.id);
    await assert.rejects(made.match, { code: "left" });
  });

  it("is taken up again by a newer connection", async (t) => {
    const players = rig(t, server);
    const older = await players.connect();
    const { code } = await older.create({ size: 3 });
    const newer = await players.connect({ token: older.token });
    assert.deepEqual([newer.place, newer.roomCode], ["room", code]);
    assert.deepEqual((await newer.join(code)).players, [older.player]);
  });

  it("is filled from the line once it has begun", async (t) => {
    const players = rig(t, server);
    const [host, guest] = await several(players, 2);
    const onstatus = recorder();
    const made = await host.create({ size: 3, onstatus });
    await guest.join(made.code);
    await made.begin();
    const { have, size } = await onstatus.until("queued");
    assert.deepEqual([have, size], [2, 3]);
    assert.equal((await players.pair({ size: 3 })).id, (await made.match).id);
  });

  it("shows in the lobby, oldest first, until it is private", async (t) => {
    const [viewer, ...hosts] = await several(rig(t, server), 4);
    const onchange = recorder();
    await viewer.lobby(onchange);
    assert.deepEqual(onchange.calls, [[]]);
    const rooms = [];
    for (const host of hosts) rooms.push(await host.create());
    const codes = (list) => list.map(({ code }) => code).join();
    await until(() => codes(onchange.calls.at(-1)) === codes(rooms));
    assert.equal(codes(await take(viewer.rooms({ pageSize: 2 }))), codes(rooms));
    await rooms[0].setPrivate(true);
    await until(() => codes(onchange.calls.at(-1)) === codes(rooms.slice(1)));
  });
});
