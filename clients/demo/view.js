// One player's table: the five states, the two names, the board and the buttons.
import { Board, COLOURS } from "./board.js";
import { find, setText } from "./dom.js";
import { isLegal, replay } from "./rules.js";
import { forEnd, forError, forPosition, forStatus } from "./words.js";
/** @import { Match, Room, Status } from "./duovar.js" */

export class View {
  // What the player can do. game.js fills these in.
  /** @type {(moves: number[]) => void} */
  onmove = () => {};
  /** @type {(column: number) => void} */
  onaim = () => {};
  onrematch = () => {};
  onleave = () => {};
  onstranger = () => {};
  onfriend = () => {};

  /** One of the five states, or "connecting", "room" or "idle". */
  state = "connecting";
  /** The id of the latest offer or match. */
  matchID = "";
  /** @type {Match | undefined} */
  match;

  #root;
  #name;
  #board;
  #ondraw;
  /** @type {import("./words.js").Words | undefined} */
  #words = ["Connecting…", ""];
  #online = true;
  #position = replay([]);
  /** @type {unknown[]} Where this player and the opponent are aiming. */
  #aims = [];
  /** @type {number[]} */
  #rematchSeats = [];

  /**
   * @param {HTMLElement} root
   * @param {string} name
   * @param {() => void} ondraw
   */
  constructor(root, name, ondraw) {
    this.#root = root;
    this.#name = name;
    this.#ondraw = ondraw;
    this.#board = new Board(find(root, ".board"), (column) => this.#pick(column), (column) => this.#aim(column));
    const afterLeaving = (/** @type {() => void} */ action) => () => {
      this.onleave();
      action();
    };
    find(root, ".rematch").onclick = () => this.onrematch();
    find(root, ".stranger").onclick = afterLeaving(() => this.onstranger());
    find(root, ".friend").onclick = afterLeaving(() => this.onfriend());
    find(root, ".copy").onclick = () => {
      getSelection()?.selectAllChildren(find(root, ".link"));
      // The newer clipboard API is missing from plain HTTP pages, which is how a phone reaches the demo.
      if (document.execCommand("copy")) setText(find(root, ".copy"), "Copied");
    };
  }

  /** @param {Status} status */
  showStatus(status) {
    if ("match" in status) this.matchID = status.match;
    if (status.state === "queued") setText(find(this.#root, ".ticket b"), String(status.ticket));
    this.#show(status.state, forStatus(status));
  }

  /** @param {Room} room */
  showRoom(room) {
    if (room.players.length > 1) return;
    setText(find(this.#root, ".link"), `${location.origin}${location.pathname}#room=${encodeURIComponent(room.code)}`);
    setText(find(this.#root, ".copy"), "Copy link");
    this.#show("room", ["Invite a friend", "The game starts when they open your link."]);
  }

  /** @param {Match} match */
  showMatch(match) {
    this.match = match;
    this.#aims = [];
    this.#rematchSeats = [];
    this.showMoves([]);
    if (!document.activeElement?.closest(".board")) this.#board.focus();
  }

  /** @param {unknown} moves */
  showMoves(moves) {
    this.#position = replay(moves);
    this.draw();
  }

  /** @param {unknown} column */
  showAim(column) {
    this.#aims[1] = column;
    this.draw();
  }

  /** @param {number[]} seats */
  showRematch(seats) {
    this.#rematchSeats = seats;
    this.draw();
  }

  /** @param {string} reason */
  showEnd(reason) {
    // The next search may have spoken already.
    if (this.#playing) this.#show("idle", forEnd(reason));
  }

  /** @param {any} error */
  showError(error) {
    if (error.code === "superseded" || error.code === "left") return; // the player asked for something else
    this.#show(this.#playing ? this.state : "idle", forError(error));
  }

  /** @param {boolean} online */
  showConnection(online) {
    this.#online = online;
    this.draw();
  }

  /**
   * @param {string} state
   * @param {import("./words.js").Words | undefined} words
   */
  #show(state, words) {
    this.state = state;
    this.#words = words;
    if (!this.#playing && state !== "idle") {
      this.match = undefined;
      this.#position = replay([]);
    }
    this.draw();
  }

  get #playing() {
    return this.state === "matched" || this.state === "opponent_offline";
  }

  /** Both players get the same seed, so they agree on who starts. */
  get #side() {
    return this.match ? (this.match.seat + this.match.seed) % 2 : 0;
  }

  get #myTurn() {
    return this.#playing && !this.#position.over && this.#position.turn === this.#side;
  }

  /** @param {number} column */
  #pick(column) {
    if (!this.#myTurn || !isLegal(this.#position, column)) return;
    this.showMoves([...this.#position.moves, column]);
    this.onmove(this.#position.moves);
  }

  /** @param {number} column */
  #aim(column) {
    this.#aims[0] = column;
    this.onaim(column);
    this.draw();
  }

  draw() {
    const root = this.#root;
    const { match } = this;
    const other = 1 - (match?.seat ?? 0);
    const names = match ? [nameAt(match, match.seat), nameAt(match, other)] : [this.#name, "…"];
    const asked = this.#rematchSeats.some((seat) => seat !== other);
    const invited = this.#rematchSeats.includes(other);

    let [headline, detail] = this.#words ?? forPosition(this.#position, this.#side, names[1]);
    if (this.state === "matched" && invited) detail = `${names[1]} wants a rematch.`;
    if (!this.#online) [headline, detail] = ["Reconnecting…", "Your place is kept for a few seconds."];
    setText(find(root, ".headline"), headline);
    setText(find(root, ".detail"), detail);

    root.dataset.state = this.state;
    for (const step of root.querySelectorAll("li")) step.ariaCurrent = step.dataset.state === this.state ? "step" : null;
    [".me", ".them"].forEach((selector, index) => {
      const player = find(root, selector);
      const side = (this.#side + index) % 2;
      setText(find(player, ".name"), names[index]);
      find(player, ".disc").className = `disc ${match ? COLOURS[side] : ""}`;
      player.classList.toggle("moving", this.#playing && !this.#position.over && this.#position.turn === side);
    });
    const presence = this.#playing && match?.presence[other];
    setText(find(root, ".them small"), presence && presence !== "present" ? presence : "opponent");

    find(root, ".board").inert = !this.#playing;
    this.#board.draw(this.#position, this.#myTurn, this.#playing ? this.#aims[this.#myTurn ? 0 : 1] : undefined);

    const rematch = find(root, ".rematch");
    rematch.hidden = !this.#playing || !this.#position.over;
    rematch.toggleAttribute("disabled", asked);
    setText(rematch, asked ? "Asked…" : "Rematch");
    find(root, ".stranger").hidden = ["connecting", "queued", "matching", "displaced"].includes(this.state);
    find(root, ".friend").hidden = ["connecting", "room"].includes(this.state);
    this.#ondraw();
  }
}

/**
 * @param {Match} match
 * @param {number} seat
 */
function nameAt(match, seat) {
  const name = match.profiles[seat]?.name;
  return typeof name === "string" && name.trim() ? name.slice(0, 24) : "Guest";
}
