import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { lockstep } from "../../clients/js/duovar.js";
import { recorder, rig, serve, take, together, until } from "./rig.js";

const server = await serve();

describe("lockstep", together, () => {
  it("gives all the same turns through cuts and a departure", async (t) => {
    const players = rig(t, server);
    const proxy = await players.proxy();
    const matches = await players.table({ size: 3, url: proxy.ws }, { size: 3 }, { size: 3 });
    const ondesync = recorder();
    const [a, b, c] = await Promise.all(
      matches.map(async (match, player) => {
        const turns = [];
        const options = { input: (turn) => `${match.seat}:${turn}`, hash: () => String(turns.length), ondesync };
        for await (const turn of lockstep(match, options)) {
          if (turns.push(turn) === (player === 2 ? 50 : 150)) break;
          if (player === 0 && turn.turn % 40 === 20) proxy.cut();
        }
        if (player === 2) match.leave();
        return turns;
      }),
    );
    assert.deepEqual([b, c, ondesync.calls], [a, a.slice(0, 50), []]);
    assert.deepEqual(a.slice(1, 3), [
      { turn: 1, inputs: [null, null, null], dropped: [] },
      { turn: 2, inputs: ["0:2", "1:2", "2:2"], dropped: [] },
    ]);
    assert.deepEqual(a.at(-1).dropped, [matches[2].seat]);
  });

  it("names who is awaited, reports a desync, and ends with the match", async (t) => {
    const [a, b] = await rig(t, server).table({}, {});
    const [onwaiting, ondesync] = [recorder(), recorder()];
    const played = take(lockstep(a, { input: () => 1, hash: () => "a", onwaiting, ondesync }));
    assert.deepEqual(await until(() => onwaiting.calls[0]), { turn: 0, seats: [b.seat] });
    await take(lockstep(b, { input: () => 2, hash: () => "b" }), 5);
    assert.deepEqual((await until(() => ondesync.calls[0])).hashes.toSorted(), ["a", "b"]);
    b.leave();
    assert.ok((await played).length >= 5);
  });
});
