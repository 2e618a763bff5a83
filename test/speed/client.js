// Takes the steps of features.go through the JavaScript client: with one caller, then with many.
// It prints a line before each measurement, and a bench.Result after it.
import assert from "node:assert/strict";
import WebSocket from "ws";
import { connect, lockstep } from "../../clients/js/duovar.js";

const [url, game, feature] = process.argv.slice(2);
const [size, many, lengthMs] = process.argv.slice(5).map(Number);
const data = "x".repeat(Math.max(0, size - 2));

const each = (items, call) => Promise.all(items.map(call));
const dial = (options) => connect(url, game, { WebSocket, ...options });
const clients = (count) => each([...Array(count)], () => dial());
const pairAll = (players, options) => each(players, (player) => player.pair(options));
const leaveAll = (matches) => each(matches, (match) => (match.leave(), match.ended));

async function expect(items) {
  const found = [];
  for await (const item of items) found.push(item);
  assert.equal(found.length, size);
}

async function rooms(count, options) {
  const groups = await each([...Array(count)], () => clients(size / count));
  return async () => {
    const stays = await each(groups, async ([host, ...guests]) => {
      const room = await host.create({ size, ...options });
      const joined = await each(guests, (guest) => guest.join(room.code));
      await room.begin();
      return [room, ...joined];
    });
    await leaveAll(await each(stays.flat(), (room) => room.match));
  };
}

const features = {
  async "set %d bytes"({ client, name }) {
    return () => client.set(name, data);
  },
  async "get %d bytes"({ client, name }) {
    await client.set(name, data);
    return () => client.get(name);
  },
  async "list %d variables"({ client }) {
    return () => expect(client.list("shared.many."));
  },
  async "watch a change of %d bytes"({ client, name }) {
    let changed = () => {};
    await (await dial()).watch(name, () => changed());
    return () => Promise.all([new Promise((resolve) => (changed = resolve)), client.set(name, data)]);
  },
  async "message of %d bytes"({ client, value }) {
    const [sender, receiver] = await pairAll([client, await dial()], { value });
    const messages = receiver[Symbol.asyncIterator]();
    return async () => {
      await sender.send(data);
      assert(!(await messages.next()).done);
    };
  },
  async "lockstep turn of %d bytes"({ client, value }) {
    const matches = await pairAll([client, await dial()], { value });
    const seats = matches.map((match) => lockstep(match, { input: () => data }));
    return () => each(seats, async (turns) => assert(!(await turns.next()).done));
  },
  "private room of %d": () => rooms(1, { private: true }),
  "merge two rooms into a table of %d": ({ value }) => rooms(2, { value }),
  async "lobby of %d rooms"({ client }) {
    return () => expect(client.rooms());
  },
  async "live lobby: a room comes and goes, for %d watching"({ client }) {
    let changed = () => {};
    await each(await clients(size), (watcher) => watcher.watch("lobby.", () => changed()));
    const seen = (left = size) => new Promise((resolve) => (changed = () => --left || resolve()));
    return async () => {
      const [, room] = await Promise.all([seen(), client.create()]);
      await Promise.all([seen(), room.leave()]);
    };
  },
  async "pair by rating, past %d who wait"({ client, value }) {
    const players = [client, await dial()];
    return async () => leaveAll(await pairAll(players, { queue: "ranked", rating: 100 * value }));
  },
  async "hand off a table of %d"({ client, name, value }) {
    const players = [client, ...(await clients(size - 1))];
    return async () => {
      const matches = await pairAll(players, { queue: "hosted", value, size });
      await client.set(name, matches[0].server.token);
      await each(matches, (match) => match.ended);
    };
  },
  async "resume at a table of %d"({ client, value }) {
    const [{ id }] = await pairAll([client, ...(await clients(size - 1))], { value, size });
    // As after a reload, the new connection takes over from the old.
    return async () => assert.equal((await (await dial({ token: client.token })).pair({ value })).id, id);
  },
};

async function repeat(steps, ms) {
  const delays = [];
  const began = performance.now();
  const cpu = process.cpuUsage();
  await each(steps, async (step) => {
    for (let from; (from = performance.now()) < began + ms; delays.push(performance.now() - from)) await step();
  });
  const { user, system } = process.cpuUsage(cpu);
  const count = delays.sort((a, b) => a - b).length;
  return {
    count,
    per_second: (1000 * count) / (performance.now() - began),
    driver_cpu: { us_each: (user + system) / count },
    delay_ms: { p50: delays[Math.floor(count * 0.5)], p99: delays[Math.floor(count * 0.99)] },
  };
}

setTimeout(() => assert.fail(`${feature} is stuck`), 4 * lengthMs + 15_000);
const steps = [];
for (const callers of [1, many]) {
  for (let i = steps.length; i < callers; i++) {
    steps.push(await features[feature]({ client: await dial(), name: `shared.${i}.x`, value: String(i) }));
  }
  await repeat(steps, lengthMs / 3);
  console.log("{}");
  console.log(JSON.stringify(await repeat(steps, lengthMs)));
}
