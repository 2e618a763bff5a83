// The panel that shows the protocol's own variables as they change.
import { element } from "./dom.js";
/** @import { Client, Variable, Watch } from "./duovar.js" */

const TRAIL = 4;

export class Variables {
  #root;
  #client;
  /** @type {Map<string, string[]>} The last few values of each variable. */
  #trails = new Map();
  /** @type {Map<string, Promise<Watch | void>>} */
  #watches = new Map();
  /** @type {string[][]} The name, label and meaning of each row. */
  #rows = [];

  /**
   * @param {HTMLElement} root
   * @param {Client} client
   */
  constructor(root, client) {
    this.#root = root;
    this.#client = client;
  }

  /** @param {import("./view.js").View} view The table whose match and players to show. */
  follow({ matchID, match }) {
    const me = this.#client.player;
    const opponent = match?.players.find((player) => player !== me);
    this.#rows = [
      ["online", "online", "players connected"],
      ["queue.default.next_ticket", "next_ticket", "the ticket counter"],
      ["queue.default.length", "length", "players in line"],
      ["queue.default.last", "last", "the ticket at the end"],
      [`match.${matchID}.handshake`, "handshake", "of your match"],
      [`player.${me}.beat`, "beat", "yours"],
      [opponent ? `player.${opponent}.beat` : "", "beat", "your opponent's"],
    ];
    // A handshake is over too soon to start watching it at the offer, hence all of "match.".
    this.#watch(["online", "queue.default.", "match.", ...this.#rows.slice(-2).map(([name]) => name).filter(Boolean)]);
    this.#draw();
  }

  /** @param {string[]} prefixes */
  #watch(prefixes) {
    for (const [prefix, watching] of this.#watches) {
      if (prefixes.includes(prefix)) continue;
      this.#watches.delete(prefix);
      this.#trails.delete(prefix);
      watching.then((watch) => watch?.stop());
    }
    for (const prefix of prefixes.filter((wanted) => !this.#watches.has(wanted))) {
      this.#watches.set(prefix, this.#client.watch(prefix, (change) => this.#note(change)).catch(console.error));
    }
  }

  /** @param {Variable} change */
  #note({ name, value, deleted }) {
    if (name.includes(".data.")) return; // the game's own, not the protocol's
    const trail = this.#trails.get(name) ?? [];
    if (deleted) this.#trails.delete(name);
    else if (trail.at(-1) !== String(value)) this.#trails.set(name, [...trail, String(value)].slice(-TRAIL));
    this.#draw();
  }

  #draw() {
    this.#rows.forEach(([name, label, meaning], index) => {
      const trail = this.#trails.get(name) ?? ["–"];
      const shown = /** @type {HTMLElement | undefined} */ (this.#root.children[index]);
      if (shown?.title === name && shown.dataset.trail === trail.join(" ")) return;
      const row = element(
        "div",
        "variable",
        element("dt", "", element("code", "", label), element("small", "", meaning)),
        element("dd", "", ...trail.map((value) => element("span", "", value))),
      );
      row.title = name;
      row.dataset.trail = trail.join(" ");
      if (shown) shown.replaceWith(row);
      else this.#root.append(row);
    });
  }
}
