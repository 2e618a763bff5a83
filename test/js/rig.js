// What the client's tests share. Each test plays its own game, so that they can run side by side on one server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import WebSocket from "ws";
import { connect, pair } from "../../clients/js/duovar.js";
import { startProxy } from "../proxy.js";
import { root, startServer } from "../server.js";

export const together = { concurrency: true, timeout: 90_000 };

/** Starts a server for the rest of the file. */
export async function serve(settings) {
  const server = await startServer({ settings });
  after(() => server.stop());
  return server;
}

/** Makes players of one game, and cleans up after the test. Any refusal that no call waits for fails it. */
export function rig(t, server, game = t.name) {
  const cleanups = [];
  const ending = new AbortController();
  t.after(async () => {
    ending.abort();
    for (const cleanup of cleanups.reverse()) await cleanup();
  });
  const onerror = (error) => {
    throw error;
  };
  const defaults = { WebSocket, onerror, timeoutMs: 30_000 };
  const players = {
    async connect({ url = server.ws, ...options } = {}) {
      const client = await connect(url, game, { ...defaults, ...options });
      cleanups.push(() => client.close());
      return client;
    },
    async pair({ url = server.ws, ...options } = {}) {
      const match = await pair(url, game, { ...defaults, signal: ending.signal, ...options });
      cleanups.push(() => match.leave());
      return match;
    },
    table: (...options) => Promise.all(options.map(players.pair)),
    async proxy() {
      const proxy = await startProxy(server.ws);
      cleanups.unshift(() => proxy.stop()); // last, so that players can still say goodbye
      return proxy;
    },
  };
  return players;
}

/** Starts a server for one test alone, which may kill it. Returns it and its rig. */
export async function ownServer(t, game) {
  const server = await startServer();
  const players = rig(t, server, game);
  t.after(() => server.stop());
  return [server, players];
}

/** Waits until `check` gives something truthy, and returns that. */
export async function until(check) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await delay(5)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`still not true: ${check}`);
}

/** A callback that keeps what it is given in `.calls`. `.until(state)` waits for a status. */
export function recorder() {
  const record = (...args) => void record.calls.push(args.length > 1 ? args : args[0]);
  record.calls = [];
  record.states = () => record.calls.map(({ state }) => state).filter((state, i, all) => state !== all[i - 1]);
  record.until = (state) => until(() => record.calls.findLast((status) => status.state === state));
  return record;
}

/** The next `count` items of an async iterable, or all of them. */
export async function take(iterable, count = Infinity) {
  const items = [];
  for await (const item of iterable) if (items.push(item) === count) break;
  return items;
}

export const dataOf = (messages) => messages.map(({ data }) => data);
export const range = (length) => Array.from({ length }, (_, i) => i);

/** Runs a module in its own Node process, which uses Node's own WebSocket and can import "./duovar.js". */
export function runNode(t, source) {
  const flags = [...(globalThis.WebSocket ? [] : ["--experimental-websocket"]), "--input-type=module", "--eval", source];
  const child = spawn(process.execPath, flags, { cwd: `${root}/clients/js`, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  const program = { output: "", exited: once(child, "close").then(([code]) => code) };
  child.stdout.on("data", (text) => (program.output += text));
  return program;
}
