// A TCP proxy on loopback that tests can cut, refuse and silence, to stand in for a bad network.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export async function startProxy(target) {
  const { hostname, port } = new URL(target);
  const pipes = new Set();
  let down = false;

  const listener = createServer({ noDelay: true }, (client) => {
    if (down) return client.resetAndDestroy();
    proxy.connections++;
    const pipe = { client, server: connect({ host: hostname, port, noDelay: true }), deaf: false, mute: false };
    pipes.add(pipe);
    const relay = (from, to, blocked) => {
      from.on("data", (bytes) => pipe[blocked] || to.write(bytes));
      from.on("close", () => pipe[blocked] || to.end());
      from.on("error", () => {});
    };
    relay(pipe.client, pipe.server, "mute");
    relay(pipe.server, pipe.client, "deaf");
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");

  const address = `127.0.0.1:${listener.address().port}`;
  const proxy = {
    ws: `ws://${address}`,
    http: `http://${address}`,
    /** How many connections have been let through. */
    connections: 0,
    /** Drops the open connections. */
    cut() {
      for (const { client, server } of pipes) {
        client.destroy();
        server.destroy();
      }
      pipes.clear();
    },
    /** Makes the open connections swallow what the client would hear, what it says, or both. */
    silence({ deaf = true, mute = true } = {}) {
      for (const pipe of pipes) Object.assign(pipe, { deaf, mute });
    },
    /** Drops the open connections and refuses new ones until `up()`. */
    down() {
      down = true;
      proxy.cut();
    },
    up() {
      down = false;
    },
    stop() {
      proxy.down();
      listener.close();
    },
  };
  return proxy;
}
