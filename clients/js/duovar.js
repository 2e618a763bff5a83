// The duovar client for browsers and Node. docs/javascript.md is its manual, and
// docs/websocket.md describes what it says to the server.
//
// From the top: types, the two entry points, what a bundler drops if only pair() is used (Client,
// Watch, Room, lockstep), then Match, Search (from the line to a match) and Link (the connection).

/**
 * @typedef {object} ConnectOptions
 * @property {any} [profile] A little JSON that opponents see.
 * @property {"tab" | "lasting" | "separate"} [identity] In a browser, whether the player belongs to
 *   this tab (the default), to the browser, or to this call alone.
 * @property {string} [slot] Tells apart several stored identities for one game.
 * @property {string} [token] An account's token, or an earlier `client.token`.
 * @property {new (url: string) => any} [WebSocket] For runtimes that have none, such as Node 20.
 * @property {number} [timeoutMs] How long to try for the first connection; 5000 by default.
 * @property {AbortSignal} [signal] Cancels the wait.
 * @property {(online: boolean) => void} [onconnection] This player's connection was made or lost.
 * @property {(error: DuovarError) => void} [onerror] A refusal that no call waits for. Logged by default.
 */

/**
 * @typedef {object} MatchOptions
 * @property {(status: Status) => void} [onstatus]
 * @property {(offer: Offer) => boolean | Promise<boolean>} [accept] Decides whether to take an offer.
 * @property {(seat: number, presence: Presence) => void} [onpresence]
 * @property {(seats: number[]) => void} [onrematch] These seats want to play again.
 * @property {AbortSignal} [signal] Cancels the wait for a match, but not the match.
 */

/**
 * @typedef {object} Table
 * @property {string} [queue]
 * @property {string} [value] Only equal values meet.
 * @property {number} [rating]
 * @property {number} [size] The number of seats.
 */

/**
 * @typedef {{ state: "queued", ticket: number, ahead: number, last: boolean, have: number, size: number,
 *     waitMs?: number, startsMs?: number }
 *   | { state: "matching" } & Offer
 *   | { state: "matched", match: string, seat: number }
 *   | { state: "displaced", reason: string, retryMs: number }
 *   | { state: "opponent_offline", match: string, seats: number[] }} Status
 */

/** @typedef {{ match: string, expiresMs: number }} Offer */
/** @typedef {"present" | "away" | "offline" | "left"} Presence */

/**
 * @typedef {object} Message
 * @property {number} from The sender's seat.
 * @property {number} seq
 * @property {any} data JSON, or a Uint8Array.
 * @property {true} [gap] Set, without data, in place of messages that may be lost for good.
 */

/**
 * @typedef {object} LockstepOptions
 * @property {(turn: number) => any} input Gives this player's input for a coming turn.
 * @property {() => string | undefined} [hash] Sums up the game's state in up to 64 bytes, for comparison with the others'.
 * @property {(waiting: { turn: number, seats: number[] }) => void} [onwaiting]
 * @property {(desync: { turn: number, hashes: string[] }) => void} [ondesync]
 */

/** @typedef {{ turn: number, inputs: any[], dropped: number[] }} Turn */
/** @typedef {{ name: string, value: any, rev?: number, deleted?: true }} Variable */
/** @typedef {{ ifRev?: number, ttlMs?: number }} WriteOptions `ifRev: 0` means "only if absent". */
/** @typedef {{ op: "get" | "set" | "delete" | "add" | "max", name: string, value?: any, by?: number | bigint } & WriteOptions} Op */
/** @typedef {{ after?: string, pageSize?: number }} PageOptions */
/** @typedef {{ code: string, queue: string, value?: string, players: number, size: number, order: number, profile?: any }} Listing */
/** @typedef {MatchOptions & { onchange?: (room: Room) => void }} RoomOptions */

/** @typedef {Record<string, any>} Fields A request, or an event with its names in camel case. */
/** @typedef {{ body: string | Uint8Array, bytes: number }} Frame */
/** @typedef {Frame & { id: number, ack: number, writes: boolean, sent?: boolean, answer: Deferred<any> }} Call */
/**
 * @typedef {object} Steps How far lockstep has got.
 * @property {number} turn The next to play.
 * @property {Record<number, Fields>} turns Those received and not yet played.
 * @property {number} inputTurn The next to give input for.
 * @property {Frame[]} inputs Those before it that the server may still need.
 */
/**
 * @template T
 * @typedef {{ promise: Promise<T>, resolve: (value: T) => void, reject: (error: unknown) => void }} Deferred
 */

// The server's limits.
const MAX_FRAME = 131_072;
const MAX_TURN = 102_400;
const MAX_DEPTH = 64;
const MAX_UNANSWERED = 256;
const WINDOW_MESSAGES = 4096;
const WINDOW_BYTES = 1_048_576;

// What may wait in this client, for messages and again for requests.
const BUFFER_FRAMES = 16_384;
const BUFFER_BYTES = 8_388_608;

const TICK_MS = 500;
const QUIET_MS = 1750;
const BURST_MS = 500;
const RETRY_MS = 4000;
const LINGER_MS = 10_000;

/** A refusal by the server or by this client. `code` is stable; `message` is for people. */
export class DuovarError extends Error {
  name = "DuovarError";

  /**
   * @param {string} code
   * @param {string} message
   * @param {number} [retryMs] How long to wait before asking again.
   */
  constructor(code, message, retryMs) {
    super(message);
    this.code = code;
    this.retryMs = retryMs;
  }
}

/**
 * Finds a match. The connection closes by itself when the match is over.
 * @param {string | string[]} url The server, or several nodes of one cluster.
 * @param {string} game
 * @param {ConnectOptions & Table & MatchOptions} [options]
 * @returns {Promise<Match>}
 */
export async function pair(url, game, options = {}) {
  const link = await open(url, game, options);
  const closeAfter = (/** @type {Promise<Match | null>} */ playing) =>
    void playing.then(
      (match) => (match ? closeAfter(match.next) : link.close()),
      // A ticket lapses by itself, so giving it back is not worth reconnecting for.
      () => link.close(link.online ? LINGER_MS : 0),
    );
  const found = queue(link, options);
  closeAfter(found);
  return found;
}

/**
 * Connects a player who can use variables and rooms, and play one match after another.
 * @param {string | string[]} url The server, or several nodes of one cluster.
 * @param {string} game
 * @param {ConnectOptions} [options]
 */
export async function connect(url, game, options = {}) {
  return new Client(await open(url, game, options));
}

/** One player's connection to a game. It reconnects by itself until `close()`. */
export class Client {
  #link;
  /** @type {Set<Watch>} */
  #watches = new Set();

  /** @param {Link} link */
  constructor(link) {
    this.#link = link;
    /** Resolves, with the cause, once the client has stopped for good. */
    this.closed = link.stopped.promise;
  }

  /** The player's id. */
  get player() {
    return this.#link.player;
  }

  /** The secret that brings this player back. */
  get token() {
    return this.#link.token;
  }

  /** Where the player is, which after a reload may already be somewhere. */
  get place() {
    return this.#link.place;
  }

  /**
   * The code of the room that the player is in.
   * @returns {string | undefined}
   */
  get roomCode() {
    return this.#link.room?.code;
  }

  /**
   * Finds a match, leaving any room, or returns the match that the player is in.
   * @param {Table & MatchOptions} [options]
   */
  pair(options = {}) {
    return queue(this.#link, options);
  }

  /**
   * Makes a room and is its host.
   * @param {Table & RoomOptions & { private?: boolean }} [options]
   */
  create(options = {}) {
    return this.#enter(options, { op: "create", ...tableOf(options), private: options.private });
  }

  /**
   * Enters a room, or takes up again the one that the player is in.
   * @param {string} code
   * @param {RoomOptions & { rating?: number }} [options]
   */
  join(code, options = {}) {
    return this.#enter(options, { op: "join", code, rating: options.rating });
  }

  /**
   * @param {RoomOptions} options
   * @param {Fields} request
   */
  async #enter(options, request) {
    const link = this.#link;
    await link.leaving;
    options.signal?.throwIfAborted();
    if (!link.room || link.room.code !== request.code) await link.write(request);
    return new Room(link, options);
  }

  /**
   * Lists the open public rooms, oldest first.
   * @param {PageOptions} [options]
   * @returns {AsyncGenerator<Listing, void>}
   */
  rooms(options = {}) {
    return this.#pages({ op: "rooms" }, "rooms", options);
  }

  /**
   * Reports the open public rooms, oldest first, now and on each change.
   * @param {(rooms: Listing[]) => void} onchange
   */
  async lobby(onchange) {
    /** @type {Watch | undefined} */
    let loaded = undefined;
    const report = () => loaded && onchange([...loaded.values.values()].sort((a, b) => a.order - b.order));
    loaded = await this.watch("lobby.", report);
    report();
    return loaded;
  }

  /**
   * @param {string} name
   * @returns {Promise<{ value: any, rev: number } | undefined>}
   */
  async get(name) {
    try {
      return await this.#link.read({ op: "get", name });
    } catch (error) {
      if (!(error instanceof DuovarError && error.code === "not_found")) throw error;
    }
  }

  /**
   * @param {string} name
   * @param {any} value
   * @param {WriteOptions} [options]
   * @returns {Promise<{ rev: number }>}
   */
  set(name, value, options) {
    return this.#link.write(wireOp({ ...options, op: "set", name, value }));
  }

  /**
   * @param {string} name
   * @param {{ ifRev?: number }} [options]
   */
  async delete(name, options) {
    await this.#link.write(wireOp({ ...options, op: "delete", name }));
  }

  /**
   * Adds to a number atomically. An absent one counts as 0.
   * @param {string} name
   * @param {number | bigint} by
   * @param {WriteOptions} [options]
   * @returns {Promise<{ value: any, rev: number }>}
   */
  add(name, by, options) {
    return this.#link.write(wireOp({ ...options, op: "add", name, by }));
  }

  /**
   * Keeps the higher of `value` and the stored number.
   * @param {string} name
   * @param {number | bigint} value
   * @param {WriteOptions} [options]
   * @returns {Promise<{ value: any, rev: number }>}
   */
  max(name, value, options) {
    return this.#link.write(wireOp({ ...options, op: "max", name, value }));
  }

  /**
   * Applies all of `ops` or none, and returns a result for each.
   * @param {Op[]} ops
   * @returns {Promise<{ value?: any, rev?: number }[]>}
   */
  async txn(ops) {
    return (await this.#link.write({ op: "txn", ops: ops.map(wireOp) })).results ?? [];
  }

  /**
   * Lists variables in order of name.
   * @param {string} [prefix]
   * @param {PageOptions} [options]
   * @returns {AsyncGenerator<{ name: string, value: any, rev: number, created: number }, void>}
   */
  list(prefix = "", options = {}) {
    return this.#pages({ op: "list", prefix }, "vars", options);
  }

  /**
   * @param {Fields} request
   * @param {string} field
   * @param {PageOptions} options
   */
  async *#pages(request, field, { after, pageSize = 1000 }) {
    do {
      const page = await this.#link.read({ ...request, after, limit: pageSize });
      yield* page[field] ?? [];
      after = page.next;
    } while (after);
  }

  /**
   * Reports the variables whose names start with `prefix`, resolves, and then reports their changes.
   * @param {string} prefix
   * @param {(change: Variable) => void} [onchange]
   */
  async watch(prefix, onchange) {
    const watch = new Watch(this.#link, this.#watches, prefix, onchange);
    await watch.loaded;
    return watch;
  }

  /** Finishes what was asked for, leaves any line, room or match, and disconnects. */
  close() {
    return this.#link.close();
  }
}

/** @param {Op} op */
function wireOp({ op, name, value, by, ifRev, ttlMs }) {
  return { op, name, value, by, if_rev: ifRev, ttl_ms: ttlMs };
}

/** A live copy of the variables under one prefix. */
export class Watch {
  /** @type {Map<string, any>} */
  values = new Map();
  /** @type {Map<string, number | undefined>} */
  #revs = new Map();
  /** @type {Set<string> | undefined} While the watch starts again, the names that may be gone. */
  #doubted;
  #link;
  #siblings;
  #onchange;

  /**
   * @param {Link} link
   * @param {Set<Watch>} siblings
   * @param {string} prefix
   * @param {(change: Variable) => void} [onchange]
   */
  constructor(link, siblings, prefix, onchange) {
    this.prefix = prefix;
    this.#link = link;
    this.#siblings = siblings.add(this);
    this.#onchange = onchange;
    link.listeners.add(this.#hear);
    this.loaded = this.#load();
    this.loaded.catch(() => this.stop());
  }

  stop() {
    this.#link.listeners.delete(this.#hear);
    if (this.#siblings.delete(this) && ![...this.#siblings].some(({ prefix }) => prefix === this.prefix)) {
      this.#link.read({ op: "unwatch", prefix: this.prefix }).catch(ignore);
    }
  }

  async #load() {
    const doubted = this.#doubt();
    await this.#link.read({ op: "watch", prefix: this.prefix });
    if (doubted === this.#doubted) this.#sweep();
  }

  #doubt() {
    return (this.#doubted = new Set(this.values.keys()));
  }

  #sweep() {
    for (const name of this.#doubted ?? []) this.#apply({ name, deleted: true });
    this.#doubted = undefined;
  }

  /** @param {Fields} event */
  #hear = (event) => {
    if (event.ev === "var" && event.name.startsWith(this.prefix)) this.#apply(event);
    else if (event.ev === "welcome") this.#load().catch((error) => this.#link.report(error));
    else if (event.ev === "reset" && event.prefix === this.prefix) this.#doubt();
    else if (event.ev === "synced" && event.prefix === this.prefix) this.#sweep();
  };

  /** @param {Fields} change */
  #apply({ name, value, rev, deleted }) {
    this.#doubted?.delete(name);
    if (deleted) {
      this.#revs.delete(name);
      if (this.values.delete(name)) notify(this.#onchange, { name, value, rev, deleted });
    } else if (rev ? rev !== this.#revs.get(name) : value !== this.values.get(name)) {
      this.#revs.set(name, rev);
      this.values.set(name, value);
      notify(this.#onchange, { name, value, rev });
    }
  }
}

/** The room that the player is in. Its fields follow the server's. */
export class Room {
  code = "";
  /** The host's player id. */
  host = "";
  /** @type {string[]} */
  players = [];
  /** @type {any[]} */
  profiles = [];
  private = false;
  size = 0;
  /** @type {number | undefined} Set while a full room counts down. */
  startsMs;
  /** Whether the room has joined the line. */
  begun = false;
  #link;
  #search;

  /**
   * @param {Link} link
   * @param {RoomOptions} options
   */
  constructor(link, options) {
    const hear = (/** @type {Fields | undefined} */ event) => {
      if (event?.ev !== "room") return;
      const { code, host, players, profiles, size, startsMs, begun = false } = event;
      Object.assign(this, { code, host, players, profiles, size, startsMs, begun, private: event.private });
      notify(options.onchange, this);
    };
    hear(link.room);
    link.listeners.add(hear);
    this.#link = link;
    this.#search = new Search(link, options).resume();
    /** Resolves when the room's match starts. If the player is out before that, the error's code says why. */
    this.match = this.#search.found.promise;
    this.match.catch(ignore).then(() => link.listeners.delete(hear));
  }

  /** Host only: starts now, or joins the line as a group. */
  async begin() {
    await this.#link.write({ op: "begin" });
  }

  /**
   * Host only. A room that turns private gets a new code.
   * @param {boolean} hidden
   */
  async setPrivate(hidden) {
    await this.#link.write({ op: "privacy", private: hidden });
  }

  /**
   * Host only: removes a player for good.
   * @param {string} player
   */
  async kick(player) {
    await this.#link.write({ op: "kick", player });
  }

  /** Leaves the room, unless its match has started. */
  async leave() {
    this.#search.withdraw(new DuovarError("left", "the player left the room"));
    await this.#link.leaving;
  }
}

/**
 * Plays in lockstep: asks for this player's inputs, and yields the same complete turns as at every other seat.
 * @param {Match} match
 * @param {LockstepOptions} options
 * @returns {AsyncGenerator<Turn, void>}
 */
export async function* lockstep(match, { input, hash, onwaiting, ondesync }) {
  const [link, steps] = /** @type {[Link, Steps]} */ (insides.get(match));
  let wake = ignore;
  const hear = (/** @type {Fields} */ { ev, turn, seats, hashes }) => {
    if (ev === "waiting") notify(onwaiting, { turn, seats });
    if (ev === "desync") notify(ondesync, { turn, hashes });
    wake();
  };
  link.listeners.add(hear);
  match.ended.then(() => wake());
  try {
    while (link.match === match || steps.turns[steps.turn]) {
      while (link.match === match && steps.inputTurn <= steps.turn + match.inputDelay) {
        const turn = steps.inputTurn;
        const own = turn < match.inputDelay ? { data: null } : { data: input(turn) ?? null, hash: hash?.() };
        const frame = frameOf(encode({ op: "input", turn, ...own }));
        if (frame.bytes * match.players.length > MAX_TURN) {
          throw new DuovarError("too_large", "the inputs of all seats must fit 100 KiB a turn; send less");
        }
        steps.inputs.push(frame);
        steps.inputTurn++;
        if (link.seated) link.post(frame);
      }
      const complete = steps.turns[steps.turn];
      if (complete) delete steps.turns[steps.turn++];
      link.save();
      if (complete) yield { turn: complete.turn, inputs: complete.inputs, dropped: complete.dropped ?? [] };
      else await new Promise((resolve) => (wake = () => resolve(undefined)));
    }
  } finally {
    link.listeners.delete(hear);
  }
}

/**
 * What lockstep() needs of a match. It is a function apart so that other games need not ship it.
 * @type {WeakMap<Match, [Link, Steps]>}
 */
const insides = new WeakMap();

/** A match in progress. Iterate over it for the other seats' messages. */
export class Match {
  #link;
  /** @type {Deferred<{ reason: string }>} */
  #ended = defer();
  /** @type {Deferred<Match | null>} */
  #next = defer();
  /** @type {Deferred<void> | undefined} What readers wait on. */
  #news;
  #over = false;
  /** @type {"leave" | "rematch" | undefined} Said after the last message, again on each socket. */
  #lastWord;
  #lastWordPosted = false;
  /** @type {Search | undefined} */
  #rematchSearch;

  /** @type {Message[]} */
  #inbox = [];
  /** @type {number[]} */
  #received;
  /** @type {number[]} Only what the game has read is acknowledged, which bounds the inbox. */
  #seen;

  /** @type {(Frame & { taken?: Deferred<boolean> })[]} The unacknowledged messages, numbered after #base. */
  #tail = [];
  #tailBytes = 0;
  #base = 0;
  /** How much of the tail is on its way over this socket. */
  #posted = 0;
  #postedBytes = 0;

  /** @type {Steps} */
  #steps = { turn: 0, turns: {}, inputTurn: 0, inputs: [] };

  /**
   * @param {Link} link
   * @param {Fields} matched
   * @param {Fields} [saved] What the page saved before a reload.
   */
  constructor(link, matched, saved) {
    /** @type {string} */
    this.id = matched.match;
    /** @type {number} This player's seat, from 0. */
    this.seat = matched.seat;
    /** @type {string[]} Ids by seat. */
    this.players = matched.players;
    /** @type {any[]} */
    this.profiles = matched.profiles;
    /** @type {number} One random 32-bit number for all seats. */
    this.seed = matched.seed;
    /** @type {boolean} Whether the match began before this page or process joined it. */
    this.resumed = !!matched.resumed;
    /** @type {number} */
    this.inputDelay = matched.inputDelay;
    /** @type {{ address: string, token: string } | undefined} The game server, in a queue that hands off. */
    this.server = matched.server;
    /** @type {Presence[]} By seat. */
    this.presence = this.players.map(() => "present");
    /** What the names of this match's private variables start with. */
    this.prefix = `match.${this.id}.data.`;
    /** Resolves when the match is over, and never rejects. */
    this.ended = this.#ended.promise;
    /** Resolves after `ended`, with the rematch or with null. */
    this.next = this.#next.promise;

    this.#link = link;
    this.#seen = this.players.map(() => 0);
    if (saved?.tail && saved.match === this.id) {
      this.#seen = saved.seen;
      this.#steps = saved.steps;
      for (const body of saved.tail) this.#keep(frameOf(Array.isArray(body) ? Uint8Array.from(body) : body));
    }
    this.#received = [...this.#seen];
    link.listeners.add(this.#hear);
    link.progress = () => ({ match: this.id, sent: this.#base, seen: this.#seen, turn: this.#steps.turn });
    link.unsent = () => ({
      tail: this.#tail.map(({ body }) => (typeof body === "string" ? body : [...body])),
      steps: this.#steps,
    });
    insides.set(this, [link, this.#steps]);
  }

  /**
   * Sends JSON, or the bytes of an ArrayBuffer or typed array, to the other seats. There is no need
   * to await it, but a loop that does is slowed to the receivers' pace and never meets `backlog`.
   * @param {any} data
   * @param {{ to?: number }} [options] `to` is the only seat to send JSON to.
   * @returns {Promise<boolean>} False if the match was over first.
   */
  send(data, { to } = {}) {
    if (this.#over || this.#lastWord === "leave") return Promise.resolve(false);
    // The server must never have cause to refuse a message, which would upset the numbering.
    const bytes = bytesOf(data);
    if (to !== undefined && (bytes || to === this.seat || !Number.isInteger(to) || !this.players[to])) {
      throw new DuovarError("bad_request", "`to` must be another seat's number, and works only with JSON");
    }
    const body = bytes ?? encode({ op: "send", to, data: data ?? null });
    if (typeof body === "string" && !body.includes('"data"')) throw new DuovarError("bad_request", "data must be JSON");
    const frame = frameOf(body);
    checkRoom(this.#tail.length, this.#tailBytes);
    /** @type {Deferred<boolean>} */
    const taken = defer();
    this.#keep({ ...frame, taken });
    this.#post();
    this.#link.save();
    return taken.promise;
  }

  /** @returns {AsyncGenerator<Message, void>} */
  async *[Symbol.asyncIterator]() {
    while (this.#inbox.length || !this.#over) {
      const message = this.#inbox.shift();
      if (message) {
        this.#seen[message.from] = message.seq;
        this.#link.save();
        yield message;
      } else await (this.#news ??= defer()).promise;
    }
  }

  /** Asks to play again. Resolves with the new match once every seat has asked, or with null if this one just ends. */
  rematch() {
    if (!this.#lastWord) this.#say("rematch");
    return this.next;
  }

  /** Leaves after what was sent, trying for ten seconds if offline. It also calls off a rematch that has not begun. */
  leave() {
    // Only its game server can end a match that was handed off.
    if (this.server) this.#end("left");
    this.#rematchSearch?.withdraw(undefined);
    if (!this.#over && this.#lastWord !== "leave") {
      this.#say("leave");
      this.#link.leaving = within(LINGER_MS, this.ended).then(() => this.#end("left"));
    }
    return this.ended;
  }

  /** @param {"leave" | "rematch"} word */
  #say(word) {
    this.#lastWord = word;
    this.#lastWordPosted = false;
    this.#post();
  }

  /** @param {Frame & { taken?: Deferred<boolean> }} frame */
  #keep(frame) {
    this.#tail.push(frame);
    this.#tailBytes += frame.bytes;
  }

  #post() {
    if (this.#over || !this.#link.seated) return;
    for (let frame; (frame = this.#tail[this.#posted]); this.#posted++) {
      if (this.#posted === WINDOW_MESSAGES || this.#postedBytes + frame.bytes > WINDOW_BYTES) return;
      this.#postedBytes += frame.bytes;
      this.#link.post(frame);
      frame.taken?.resolve(true);
    }
    if (this.#lastWord && !this.#lastWordPosted) {
      this.#lastWordPosted = true;
      this.#link.post(frameOf(encode({ op: this.#lastWord, match: this.id })));
    }
  }

  #wake() {
    this.#news?.resolve();
    this.#news = undefined;
  }

  /** @param {Fields} event */
  #hear = (event) => {
    const { ev, from, seq, turn } = event;
    switch (ev) {
      case "message":
      case "gap":
        if (seq <= this.#received[from] || this.presence[from] === "left") return;
        this.#received[from] = seq;
        this.#inbox.push(ev === "gap" ? { from, seq, data: undefined, gap: true } : { from, seq, data: event.data });
        return this.#wake();
      case "beat":
        return this.#link.seated && this.#acknowledge(event);
      case "turn":
        return turn >= this.#steps.turn && (this.#steps.turns[turn] = event);
      case "presence":
      case "left":
        return this.#notice(event.seat, event.state ?? "left");
      case "rematch":
        return notify(this.#link.callbacks.onrematch, event.seats);
      case "matched":
        return this.#link.seated || this.#sit(event);
      case "ended":
        return event.match === this.id && this.#end(event.reason);
      case "welcome":
        if (event.match === this.id) return;
        if (this.#lastWord === "leave") return this.#end("left");
        return this.#end(this.#lastWord && event.place ? "rematch" : "timed_out");
      case "stopped":
        return this.#end(event.error.code);
    }
  };

  /** @param {Fields} matched */
  #sit({ sent = 0 }) {
    this.#link.seated = true;
    this.#base = sent;
    this.#posted = this.#postedBytes = 0;
    this.#lastWordPosted = false;
    this.presence.forEach((_, seat) => this.#notice(seat, "present"));
    for (const frame of this.#steps.inputs) this.#link.post(frame);
    this.#post();
  }

  /** @param {Fields} beat */
  #acknowledge({ acked = 0, turn = 0 }) {
    const count = Math.min(acked - this.#base, this.#posted);
    for (const { bytes } of this.#tail.splice(0, count)) {
      this.#base++;
      this.#posted--;
      this.#tailBytes -= bytes;
      this.#postedBytes -= bytes;
    }
    const { inputs, inputTurn } = this.#steps;
    inputs.splice(0, turn - (inputTurn - inputs.length));
    this.#post();
  }

  /**
   * @param {number} seat
   * @param {Presence} presence
   */
  #notice(seat, presence) {
    const before = this.presence[seat];
    if (before === presence || before === "left") return;
    this.presence[seat] = presence;
    const { onpresence, onstatus } = this.#link.callbacks;
    notify(onpresence, seat, presence);
    if (before === "offline" || presence === "offline") notify(onstatus, statusOf(this));
  }

  /** @param {string} reason */
  #end(reason) {
    if (this.#over) return;
    const link = this.#link;
    this.#over = true;
    link.listeners.delete(this.#hear);
    link.release();
    for (const { taken } of this.#tail.splice(0)) taken?.resolve(false);
    this.#wake();
    this.#ended.resolve({ reason });
    if (reason !== "rematch") return this.#next.resolve(null);

    // The first wait's signal may be a timeout that has long passed.
    this.#rematchSearch = new Search(link, { ...link.callbacks, signal: undefined });
    this.#rematchSearch.found.promise.then(this.#next.resolve, () => this.#next.resolve(null));
    if (this.#lastWord === "leave") this.leave();
  }
}

/**
 * @param {Match} match
 * @returns {Status}
 */
function statusOf({ id: match, seat, presence }) {
  const seats = presence.flatMap((state, other) => (state === "offline" ? [other] : []));
  return seats.length ? { state: "opponent_offline", match, seats } : { state: "matched", match, seat };
}

/** @param {Table} options */
function tableOf({ queue, value, rating, size }) {
  return { queue, value, rating, size };
}

/**
 * @param {Link} link
 * @param {Table & MatchOptions} options
 */
async function queue(link, options) {
  if (link.room) link.leave();
  await link.leaving;
  options.signal?.throwIfAborted();
  return new Search(link, options, { op: "queue", ...tableOf(options) }).resume().found.promise;
}

/** The way from a line or room, through offers, to a match. */
class Search {
  /** @type {Deferred<Match>} */
  found = defer();
  #link;
  #options;
  #request;
  #done = false;
  #asking = false;
  /** The match that `accept` was last asked about, and the last that it took. */
  #asked = "";
  #accepted = "";
  /** @type {number | undefined} Set while displaced. */
  #retryMs;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retryTimer;

  /**
   * @param {Link} link
   * @param {MatchOptions} options
   * @param {Fields} [request] What draws a ticket, unless the way leads through a room or a rematch.
   */
  constructor(link, options, request) {
    this.#link = link;
    this.#options = options;
    this.#request = request;
    link.emit({ ev: "search" });
    link.callbacks = options;
    link.listeners.add(this.#hear);
    options.signal?.addEventListener("abort", this.#abort);
  }

  /** Starts from wherever the player is. */
  resume() {
    const link = this.#link;
    if (this.#options.signal?.aborted) this.#abort();
    else if (link.match) this.#hear({ ev: "matched" });
    else if (this.#request) this.#ask(this.#request);
    else if (link.offer) this.#hear(link.offer);
    else this.#checkPlace();
    return this;
  }

  /** @param {unknown} error */
  withdraw(error) {
    if (this.#done) return;
    this.#fail(error);
    this.#link.leave();
  }

  #abort = () => this.withdraw(this.#options.signal?.reason);

  /** @param {unknown} error */
  #fail(error) {
    this.#finish();
    this.found.reject(error);
  }

  #finish() {
    this.#done = true;
    clearTimeout(this.#retryTimer);
    this.#link.listeners.delete(this.#hear);
    this.#options.signal?.removeEventListener("abort", this.#abort);
  }

  /** @param {Fields} request */
  async #ask(request) {
    this.#retryMs = undefined;
    this.#asking = true;
    const error = await this.#link.write(request).then(ignore, (refusal) => refusal);
    this.#asking = false;
    if (this.#done) return;
    if (!error) this.#checkPlace();
    else if (error.code === "outcome_unknown") this.#ask(request);
    else if (error.retryMs) this.#displace(error.code, error.retryMs);
    else this.#fail(error);
  }

  /** A player can be without a place and hear no reason, since the server forgets it in time. */
  #checkPlace() {
    const { place, loss } = this.#link;
    if (!place) this.#displace(loss?.reason ?? "timed_out", loss?.retryMs ?? RETRY_MS);
  }

  /**
   * @param {string} reason
   * @param {number} retryMs
   */
  #displace(reason, retryMs) {
    // The server repeats old news to a player who reconnects.
    if (this.#done || this.#asking || this.#retryMs !== undefined) return;
    if (!this.#request) return this.#fail(new DuovarError(reason, `the player lost their place: ${reason}`));
    this.#retryMs = retryMs;
    notify(this.#options.onstatus, { state: "displaced", reason, retryMs });
    this.#awaitReturn();
  }

  #awaitReturn() {
    clearTimeout(this.#retryTimer);
    const request = this.#request;
    if (request && this.#retryMs !== undefined && !hidden()) {
      this.#retryTimer = setTimeout(() => this.#ask(request), this.#retryMs);
    }
  }

  async #answer() {
    const { offer } = this.#link;
    if (!offer || hidden() || this.#done) return;
    const { match, expiresMs, answered } = offer;
    const { accept } = this.#options;
    if (!accept || answered || match === this.#accepted) return this.#link.say({ op: "ready", match });
    if (match === this.#asked) return;
    this.#asked = match;
    try {
      const accepted = await accept({ match, expiresMs });
      if (match !== this.#link.offer?.match) return;
      if (!accepted) throw new DuovarError("declined", "the player declined the offer");
      this.#accepted = match;
      this.#answer();
    } catch (error) {
      this.withdraw(error);
    }
  }

  /** @param {Fields} event */
  #hear = ({ ev, ...fields }) => {
    const { match } = this.#link;
    const { onstatus } = this.#options;
    switch (ev) {
      case "queued":
        return notify(onstatus, /** @type {Status} */ ({ state: "queued", ...fields }));
      case "offer":
        notify(onstatus, { state: "matching", match: fields.match, expiresMs: fields.expiresMs });
        return this.#answer();
      case "matched":
        if (!match) return;
        this.#finish();
        notify(onstatus, statusOf(match));
        return this.found.resolve(match);
      case "displaced":
      case "room_left":
      case "ended":
        return this.#checkPlace();
      case "visibility":
        this.#awaitReturn();
        return this.#answer();
      case "welcome":
        // The ping is answered after any event that says what happened.
        return fields.place || this.#link.read({ op: "ping" }).then(() => this.#checkPlace(), ignore);
      case "search":
        return this.#fail(new DuovarError("superseded", "the player began to look for another match"));
      case "stopped":
        return this.#fail(fields.error);
    }
  };
}

/**
 * The latest link of this page for each stored identity.
 * @type {Map<string, Link>}
 */
const holders = new Map();

/**
 * @param {string | string[]} url
 * @param {string} game
 * @param {ConnectOptions} options
 */
async function open(url, game, options) {
  const { signal, timeoutMs = 5000 } = options;
  signal?.throwIfAborted();
  const urls = [url].flat().map(String);
  if (!urls.length || !urls.every((one) => /^(ws|http)s?:\/\/[^/]/.test(one)) || !game) {
    throw new DuovarError("bad_request", `give an address such as ws://localhost:7420 and a game, not "${url}" and "${game}"`);
  }
  const endpoints = urls.map((one) => `${one.replace(/^http/, "ws").replace(/\/$/, "")}/v1/${encodeURIComponent(game)}`);
  const link = new Link(endpoints, options, timeoutMs * urls.length);
  const abort = () => link.stop(closed(), 1000);
  signal?.addEventListener("abort", abort);
  try {
    await link.opened.promise;
    return link;
  } catch (error) {
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

/**
 * One player's connection, through any number of sockets.
 * Its listeners hear the server's events, and also "search", "stopped" and "visibility".
 */
class Link {
  player = "";
  token = "";
  online = false;
  /** Whether `matched` has come on this socket. */
  seated = false;
  /** @type {"line" | "offer" | "room" | "match" | undefined} */
  place;
  /** @type {Fields | undefined} The offer that stands. */
  offer;
  /** @type {Fields | undefined} */
  room;
  /** @type {Fields | undefined} The event that says why the player has no place. */
  loss;
  /** @type {Match | undefined} */
  match;
  /** @type {MatchOptions} Those of the latest search, which its match goes on calling. */
  callbacks = {};
  /** @type {Promise<unknown> | undefined} Settles when the player is free to ask for a new place. */
  leaving;
  /** @type {(() => Fields) | undefined} How far the match has got. */
  progress;
  /** @type {(() => Fields) | undefined} What the match would have to send again. */
  unsent;
  /** @type {Set<(event: Fields) => void>} */
  listeners = new Set();
  /** @type {Deferred<void>} Resolves once the player's place is known. */
  opened = defer();
  /** @type {Deferred<DuovarError>} */
  stopped = defer();

  #urls;
  #options;
  #shelf;
  #lasting;
  #started;
  #run = randomText();
  #attempt = 0;
  #urlIndex = 0;
  #failures = 0;
  /** @type {WebSocket & { terminate?: () => void } | undefined} */
  #socket;
  #heard = 0;
  #strikes = 0;
  #ticksLeft;
  /** @type {DuovarError | undefined} The last refusal on this socket, which may explain its closing. */
  #refusal;
  /** @type {DuovarError | undefined} Why the link has stopped. */
  #error;
  /** @type {Promise<void> | undefined} */
  #closing;
  #lastMatch = "";
  /** @type {Fields | undefined} What is known of a match before `matched`: from its offer, or from before a reload. */
  #saved;
  /** Whether the page is being unloaded. */
  #parked = false;
  #listening = new AbortController();
  /** @type {Record<string, ReturnType<typeof setTimeout> | undefined>} */
  #timers = {};

  /** @type {Map<number, Call>} Unanswered requests, oldest first. */
  #calls = new Map();
  #callBytes = 0;
  #lastID = 0;
  #lastN = 0;
  /** @type {(Frame & Partial<Call>)[]} What waits to be written to this socket. */
  #outbox = [];
  #frameMs = 0;
  #byteMs = 0;
  /** When the rate will have paid for all that was written. */
  #due = 0;

  /**
   * @param {string[]} urls
   * @param {ConnectOptions} options
   * @param {number} timeoutMs
   */
  constructor(urls, options, timeoutMs) {
    const { identity = "tab", slot = "" } = options;
    if (!["tab", "lasting", "separate"].includes(identity)) {
      throw new DuovarError("bad_request", 'identity must be "tab", "lasting" or "separate"');
    }
    if (!(options.WebSocket ?? globalThis.WebSocket)) {
      throw new DuovarError("bad_request", 'this runtime has no WebSocket: pass that of the "ws" package as the option WebSocket');
    }
    this.#urls = urls;
    this.#options = options;
    this.#lasting = identity === "lasting";
    this.#ticksLeft = timeoutMs / TICK_MS;
    const key = `duovar ${identity} ${urls[0]} ${slot}`;
    const previous = holders.get(key);
    if (globalThis.document && identity !== "separate") {
      this.#shelf = shelf(this.#lasting ? "localStorage" : "sessionStorage", key);
      holders.set(key, this);
    }
    this.#started = this.#start(previous);
  }

  /** @param {Link} [previous] */
  async #start(previous) {
    await (previous && previous.#giveWay());
    let stored = this.#shelf?.read();
    // A page keeps its record marked busy until it unloads, so a duplicated tab inherits it that way.
    const duplicate = stored?.busy && !previous && !Reflect.get(document, "wasDiscarded");
    if (duplicate && !this.#lasting) stored = undefined;
    this.token = this.#options.token ?? stored?.token ?? "";
    this.#saved = stored?.match;
    this.#store();
    if (globalThis.document) this.#followPage();
    if (this.#error) return;
    this.#timers.tick = setInterval(() => this.#tick(), TICK_MS);
    this.#dial();
  }

  /** Hands the identity to a newer link of this page. */
  async #giveWay() {
    await this.#started;
    await this.leaving;
    await this.#closing;
    if (!this.#listening.signal.aborted) this.#park();
    this.#listening.abort();
    this.stop(replaced());
  }

  #followPage() {
    const { signal } = this.#listening;
    const onvisibility = () => {
      this.say({ op: "away", away: hidden() });
      this.emit({ ev: "visibility" });
      if (!hidden()) this.#probe();
    };
    const onpageshow = () => {
      this.#parked = false;
      this.#store();
      this.#probe();
    };
    document.addEventListener("visibilitychange", onvisibility, { signal });
    addEventListener("pagehide", () => this.#park(), { signal });
    addEventListener("pageshow", onpageshow, { signal });
    addEventListener("online", () => this.#probe(), { signal });
  }

  /** Whether another page has taken the identity, perhaps while this one had no socket to hear of it. */
  #superseded() {
    const stored = this.#shelf?.read();
    return stored?.player && stored.player === this.player && stored.run !== this.#run;
  }

  /** @param {Fields} [match] */
  #store(match) {
    if (this.#superseded()) return;
    const token = this.#options.token ? undefined : this.token;
    this.#shelf?.write({ token, player: this.player, run: this.#run, busy: !this.#parked, match });
  }

  #park() {
    this.#parked = true;
    this.save();
  }

  /** Keeps the match for the next page, if this one is going. */
  save() {
    if (!this.#parked) return;
    this.#store(); // The identity is kept even if the messages do not fit.
    this.#store(this.match ? { ...this.progress?.(), ...this.unsent?.() } : this.#saved);
  }

  #dial() {
    clearTimeout(this.#timers.dial);
    if (this.#superseded()) return this.stop(replaced());
    const Socket = this.#options.WebSocket ?? WebSocket;
    try {
      const socket = (this.#socket = /** @type {WebSocket} */ (new Socket(this.#urls[this.#urlIndex])));
      socket.binaryType = "arraybuffer";
      socket.onopen = () => this.#greet();
      socket.onmessage = ({ data }) => this.#receive(decodeEvent(data));
      socket.onclose = ({ code }) => this.#lose(code);
      // Some versions of Node report a failure to connect without a close event.
      socket.onerror = () => this.online || this.#refusal || this.#lose();
    } catch (error) {
      return this.stop(new DuovarError("unreachable", `cannot open ${this.#urls[this.#urlIndex]}: ${error}`));
    }
    this.#refusal = undefined;
    this.#stir();
  }

  #greet() {
    const { match, sent, seen, turn } = this.progress?.() ?? this.#saved ?? {};
    const hello = { op: "hello", token: this.token || undefined, profile: this.#options.profile, away: hidden() };
    this.#stir();
    try {
      this.say({ ...hello, run: this.#run, attempt: ++this.#attempt, match, sent, seen, turn });
    } catch (error) {
      this.stop(new DuovarError("bad_request", `cannot send the profile: ${error}`));
    }
  }

  #stir() {
    this.#heard = performance.now();
    this.#strikes = 0;
  }

  // Silence counts only if it lasts for two ticks after a ping. Time alone would not do: after a
  // pause, timers run before the frames that arrived meanwhile.
  #tick() {
    if (!this.player && --this.#ticksLeft <= 0) {
      const message = `no duovar server answers at ${this.#urls.join(" or ")}; check the address and that it is running`;
      return this.stop(this.#refusal ?? new DuovarError("unreachable", message));
    }
    if (!this.#socket || performance.now() - this.#heard < QUIET_MS) return;
    if (!this.#strikes++) this.say({ op: "ping", id: 0 });
    // A slow network needs longer to connect.
    else if (this.#strikes > 2 + Math.min(2 * this.#failures, 14)) this.#lose();
  }

  #probe() {
    if (this.#error) return;
    if (!this.#socket) return this.#dial();
    if (!this.online || this.#strikes) return;
    this.#heard = -Infinity;
    this.#tick();
  }

  /** @param {number} [code] */
  #lose(code) {
    const refusal = this.#refusal;
    if (code === 4409) {
      // Two tabs had one identity after all. This one will be somebody else next time.
      if (!this.#lasting && !this.#superseded()) this.#shelf?.write({});
      return this.stop(replaced());
    }
    if (code === 4403 || (code === 4401 && (this.#options.token || !this.token))) {
      return this.stop(refusal ?? new DuovarError(code === 4403 ? "forbidden" : "bad_token", "the server refused this player"));
    }
    // A guest whom the server no longer knows starts again as a new one.
    if (code === 4401) this.token = "";
    this.#hangUp();
    this.#urlIndex = (this.#urlIndex + 1) % this.#urls.length;
    const wait = Math.random() * Math.min(100 * 2 ** this.#failures++, 1000);
    this.#timers.dial = setTimeout(() => this.#dial(), code === 4429 ? wait + (refusal?.retryMs ?? 1000) : wait);
  }

  /** @param {number} [code] Without it, the server keeps the player's place. */
  #hangUp(code) {
    const socket = this.#socket;
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.onerror = ignore;
      socket.close(code ?? 4000);
      // The "ws" package would wait half a minute for an answer over a dead network.
      if (!code) socket.terminate?.();
      else Object(setTimeout(() => socket.terminate?.(), 1000)).unref?.();
    }
    if (this.online && !this.#error) notify(this.#options.onconnection, false);
    this.#socket = this.offer = undefined;
    this.online = this.seated = false;
    this.#outbox = [];
  }

  /** @param {Fields} event */
  #receive(event) {
    this.#stir();
    switch (event.ev) {
      case "beat": {
        const { seen, turn } = this.progress?.() ?? {};
        this.say({ op: "beat", v: event.v, seen, turn });
        // A hidden tab's timers are slow, so the beat paces it too.
        this.#flush();
        break;
      }
      case "ok":
      case "error":
        return this.#settle(event);
      case "welcome":
        this.#welcome(event);
        break;
      case "queued":
        this.#move("line");
        break;
      case "offer":
        this.#move("offer");
        this.offer = event;
        // If `matched` is lost with the socket, the server need not suspect that messages were too.
        this.#saved = { match: event.match, sent: 0 };
        break;
      case "room":
        if (!event.begun || !this.place) this.#move("room");
        this.room = event;
        break;
      case "displaced":
      case "room_left":
        this.#move(undefined);
        this.loss = event;
        break;
      case "ended":
        // A match can come and go unseen.
        if (event.match === this.offer?.match) this.#move(undefined);
        break;
      case "matched":
        this.#seat(event);
    }
    this.emit(event);
  }

  /** @param {Link["place"]} place */
  #move(place) {
    this.place = place;
    this.offer = this.loss = undefined;
    if (!place || place === "match") this.room = undefined;
    this.opened.resolve();
  }

  /** @param {Fields} welcome */
  #welcome({ player, token, place, match, resumed, rate, byteRate }) {
    this.player = player;
    this.token = token;
    this.place = place;
    if (!place) this.#move(place);
    if (match !== this.#saved?.match) this.#saved = undefined;
    this.#store();
    this.save();
    this.online = true;
    this.#failures = 0;
    // A little under the rate, because the two clocks differ.
    this.#frameMs = rate ? 1020 / rate : 0;
    this.#byteMs = byteRate ? 1020 / byteRate : 0;
    for (const call of this.#calls.values()) {
      if (resumed || !call.sent || !call.writes) this.#outbox.push(call);
      else this.#settle({ id: call.id, code: "outcome_unknown", message: "the connection was lost for too long; read before trying again" });
    }
    this.#flush();
    notify(this.#options.onconnection, true);
  }

  /** @param {Fields} matched */
  #seat(matched) {
    const { match } = matched;
    if (match === this.match?.id) return;
    // The player left while the server could not be told.
    if (match === this.#lastMatch && !matched.server) return this.say({ op: "leave", match });
    if (this.match) this.emit({ ev: "ended", match: this.match.id, reason: "timed_out" });
    this.#lastMatch = match;
    this.match = new Match(this, matched, this.#saved);
    this.#saved = undefined;
    this.#move("match");
  }

  /** Forgets a match that is over, and its frames, which must not reach the next one. */
  release() {
    this.seated = false;
    if (this.place === "match") this.place = undefined;
    this.match = this.progress = this.unsent = undefined;
    this.#outbox = this.#outbox.filter((frame) => frame.id);
  }

  /** @param {Fields} event */
  emit(event) {
    for (const listener of [...this.listeners]) listener(event);
  }

  /** @param {DuovarError} error */
  report(error) {
    if (!this.#error) notify(this.#options.onerror ?? console.error, error);
  }

  /**
   * Sends a small frame ahead of the outbox, or not at all: each is said again on a new socket.
   * @param {Fields} request
   */
  say(request) {
    if (this.#socket?.readyState === 1) this.#socket.send(encode(request));
  }

  /** @param {Frame} frame */
  post(frame) {
    this.#outbox.push(frame);
    this.#flush();
  }

  #flush() {
    for (let frame; this.online && (frame = this.#outbox[0]); this.#outbox.shift()) {
      const now = performance.now();
      if (this.#due > now) {
        this.#timers.pace ??= setTimeout(() => {
          this.#timers.pace = undefined;
          this.#flush();
        }, this.#due - now);
        return;
      }
      let { body } = frame;
      if (frame.id) {
        const [oldest] = this.#calls.values();
        if (frame.id - oldest.id >= MAX_UNANSWERED) return;
        if (frame.writes) body = `{"ack":${oldest.ack},${body.slice(1)}`;
        frame.sent = true;
      }
      this.#due = Math.max(this.#due, now - BURST_MS) + Math.max(this.#frameMs, frame.bytes * this.#byteMs);
      this.#socket?.send(/** @type {string | Uint8Array<ArrayBuffer>} */ (body));
    }
  }

  /**
   * Makes a request that is safe to repeat.
   * @param {Fields} request
   */
  read(request) {
    return this.#call(request, false);
  }

  /**
   * Makes a request that is applied once, however often it has to be sent.
   * @param {Fields} request
   */
  write(request) {
    return this.#call(request, true);
  }

  /**
   * @param {Fields} request
   * @param {boolean} writes
   * @returns {Promise<any>}
   */
  async #call(request, writes) {
    if (this.#error) throw this.#error;
    checkRoom(this.#calls.size, this.#callBytes);
    const id = this.#lastID + 1;
    const ack = this.#lastN;
    const call = { ...frameOf(encode({ ...request, id, n: writes ? ack + 1 : undefined })), id, ack, writes, answer: defer() };
    this.#lastID = id;
    if (writes) this.#lastN++;
    this.#calls.set(id, call);
    this.#callBytes += call.bytes;
    if (this.online) this.post(call);
    return call.answer.promise;
  }

  /** @param {Fields} answer */
  #settle(answer) {
    const { id, code, message, retryMs } = answer;
    const error = code && new DuovarError(code, message, retryMs);
    const call = this.#calls.get(id);
    if (!call) return error && this.#refused(error);
    this.#calls.delete(id);
    this.#callBytes -= call.bytes;
    delete answer.ev;
    delete answer.id;
    if (error) call.answer.reject(error);
    else call.answer.resolve(answer);
    this.#flush();
  }

  /** @param {DuovarError} error A refusal of something that had no id. */
  #refused(error) {
    this.#refusal = error;
    // Resuming mends these, and a match can end while a message is on its way.
    if (["bad_token", "rate_limited", "backlog", "too_many", "unavailable", "not_in_match"].includes(error.code)) return;
    if (this.online) this.report(error);
    else this.stop(error);
  }

  /** Leaves the line, offer or room. */
  leave() {
    this.leaving = within(LINGER_MS, this.write({ op: "leave" }).catch(ignore));
  }

  /** @param {number} lingerMs How long to wait for what is still on its way. */
  close(lingerMs = LINGER_MS) {
    const answers = [...this.#calls.values()].map((call) => call.answer.promise);
    return (this.#closing ??= within(lingerMs, Promise.allSettled([this.match?.leave(), ...answers])).then(() =>
      this.stop(closed(), 1000),
    ));
  }

  /**
   * @param {DuovarError} error
   * @param {number} [code]
   */
  stop(error, code) {
    if (this.#error) return;
    this.#error = error;
    Object.values(this.#timers).forEach(clearTimeout);
    if (!this.#shelf || error.code === "replaced") this.#listening.abort();
    this.#hangUp(code);
    this.emit({ ev: "stopped", error });
    for (const call of this.#calls.values()) call.answer.reject(error);
    this.#calls.clear();
    this.opened.reject(error);
    this.stopped.resolve(error);
  }
}

/**
 * One record in the browser's storage, which may be full or forbidden. The player then lasts as long as the page.
 * @param {"sessionStorage" | "localStorage"} storage
 * @param {string} key
 */
function shelf(storage, key) {
  const attempt = (/** @type {() => any} */ access) => {
    try {
      return access();
    } catch {
      return undefined;
    }
  };
  return {
    /** @returns {Fields | undefined} */
    read: () => attempt(() => JSON.parse(globalThis[storage].getItem(key) ?? "")),
    write: (/** @type {Fields} */ record) => attempt(() => globalThis[storage].setItem(key, JSON.stringify(record))),
  };
}

/** Marks numbers while they pass through JSON as strings, since Node 20 has no JSON.rawJSON. */
const MARK = randomText();
const MARKED = RegExp(`"${MARK}([^"]+)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * Writes JSON that the server will take, with BigInts as plain numbers.
 * @param {Fields} request
 */
function encode(request) {
  const depths = new Map();
  const text = JSON.stringify(request, function (_, value) {
    if (typeof value === "bigint") return MARK + value;
    // With an exponent, a large float does not come back as a BigInt.
    if (Number.isInteger(value) && !Number.isSafeInteger(value)) return MARK + value.toExponential();
    if (value && typeof value === "object") {
      const depth = (depths.get(this) ?? 0) + 1;
      if (depth > MAX_DEPTH) throw new DuovarError("too_deep", `JSON may nest ${MAX_DEPTH} levels; flatten it`);
      depths.set(value, depth);
    }
    return value;
  });
  // Half of a surrogate pair, as from cutting an emoji in two, is not UTF-8.
  return text.replace(MARKED, "$1").replace(/(\\\\)|\\ud[89a-f]../g, (_, backslash) => backslash ?? "\ufffd");
}

/**
 * Reads JSON, with the integers that a number would round as BigInts.
 * @param {string} text
 */
function decode(text) {
  if (!/[\s,:[]-?\d{16}/.test(text)) return JSON.parse(text);
  const exact = (/** @type {string} */ token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(+token) ? `"${MARK}${token}"` : token;
  return JSON.parse(text.replace(STRING_OR_NUMBER, exact), (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

/**
 * @param {string | ArrayBuffer} frame
 * @returns {Fields}
 */
function decodeEvent(frame) {
  if (typeof frame !== "string") {
    const head = new DataView(frame);
    return { ev: "message", from: head.getUint8(0), seq: head.getUint32(1), data: new Uint8Array(frame.slice(5)) };
  }
  const event = decode(frame);
  if (event.ev === "message") return event;
  const camel = (/** @type {string} */ name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(event).map(([name, value]) => [camel(name), value]));
}

/**
 * Copies binary data, which the game may reuse before it has been acknowledged.
 * @param {unknown} data
 */
function bytesOf(data) {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
  if (data instanceof ArrayBuffer) return new Uint8Array(data.slice(0));
}

const utf8 = new TextEncoder();

/**
 * @param {string | Uint8Array} body
 * @returns {Frame}
 */
function frameOf(body) {
  const bytes = (typeof body === "string" ? utf8.encode(body) : body).length;
  // A request gains its `ack` when it is written.
  if (bytes + 32 > MAX_FRAME) throw new DuovarError("too_large", `${bytes} bytes do not fit a frame of 128 KiB; split the data`);
  return { body, bytes };
}

/**
 * @param {number} frames
 * @param {number} bytes
 */
function checkRoom(frames, bytes) {
  if (frames >= BUFFER_FRAMES || bytes >= BUFFER_BYTES) {
    throw new DuovarError("backlog", "too much is waiting to be sent; await each call, or send less");
  }
}

/**
 * Calls the game later, so that nothing it does or throws can disturb a step half done.
 * @template {unknown[]} Args
 * @param {((...args: Args) => void) | undefined} callback
 * @param {NoInfer<Args>} args
 */
function notify(callback, ...args) {
  if (callback) queueMicrotask(() => callback(...args));
}

/** @returns {Deferred<any>} */
function defer() {
  const deferred = /** @type {Deferred<any>} */ ({});
  deferred.promise = new Promise((resolve, reject) => Object.assign(deferred, { resolve, reject }));
  return deferred;
}

/**
 * Waits for a promise that never rejects, but for no longer than `ms`.
 * @param {number} ms
 * @param {Promise<unknown>} promise
 */
function within(ms, promise) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    promise.then(resolve).then(() => clearTimeout(timer));
  });
}

function closed() {
  return new DuovarError("closed", "the client was closed");
}

function replaced() {
  return new DuovarError("replaced", "this player has connected from somewhere else");
}

function hidden() {
  return !!globalThis.document?.hidden;
}

function randomText() {
  return crypto.getRandomValues(new Uint32Array(3)).join("x");
}

function ignore() {}
