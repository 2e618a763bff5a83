// Colyseus at its fastest for this job: a room of two seats that relays raw bytes.
import { createServer } from "node:http";
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";

// Message types, as in colyseus.go.
const RELAY = 0;
const MATCHED = 1;
const GONE = 2;

class Duel extends Room {
  maxClients = 2;
  started = false;

  onCreate() {
    // Neither null nor 0 turns state patches off: both start a 60 Hz timer in each room.
    this.patchRate = 2 ** 31 - 1;
    this.onMessageBytes(RELAY, (client, bytes) => {
      for (const other of this.clients) if (other !== client) other.sendBytes(RELAY, bytes);
    });
  }

  onJoin() {
    if (this.started || this.clients.length < this.maxClients) return;
    this.started = true;
    // A full room would otherwise open again when one player leaves.
    void this.lock();
    this.clients.forEach((client, seat) => client.sendBytes(MATCHED, Uint8Array.of(seat)));
  }

  onLeave() {
    for (const other of this.clients) other.sendBytes(GONE, Uint8Array.of(0));
  }
}

const http = createServer();
const transport = new WebSocketTransport({ server: http });
const server = new Server({ transport, greet: false });
server.define("duel", Duel);
await server.listen(0, "127.0.0.1");
const { port } = /** @type {import("node:net").AddressInfo} */ (http.address());
console.log(JSON.stringify({ ws: `ws://127.0.0.1:${port}` }));
