// What the page says in each situation: a headline and a line under it.

/** @typedef {[headline: string, detail: string]} Words */

/**
 * @param {import("./duovar.js").Status} status
 * @returns {Words | undefined} Nothing while the game itself has the word.
 */
export function forStatus(status) {
  switch (status.state) {
    case "queued": {
      const { ticket, ahead, last } = status;
      const headline = ahead ? `${ahead} ${ahead === 1 ? "player" : "players"} ahead of you` : "Waiting for an opponent";
      return [headline, `You hold ticket ${ticket}${last ? ", the last in line" : ""}.`];
    }
    case "matching":
      return ["Opponent found", "The game starts once both have answered."];
    case "displaced":
      return [
        status.reason === "taken" ? "Your seat was taken" : "You lost your place",
        `You were away. Back in line in ${Math.round(status.retryMs / 1000)} seconds…`,
      ];
    case "opponent_offline":
      return ["Your opponent is offline", "Their seat is kept for a few seconds."];
  }
}

/**
 * @param {import("./rules.js").Position} position
 * @param {number} side
 * @param {string} opponent
 * @returns {Words}
 */
export function forPosition({ over, winner, turn }, side, opponent) {
  if (!over) return turn === side ? ["Your move", "Pick a column."] : [`${opponent} is thinking`, "Four in a row wins."];
  if (winner === undefined) return ["A draw", "The board is full."];
  return winner === side ? ["You win!", "Four in a row."] : [`${opponent} wins`, "Four in a row."];
}

/**
 * @param {string} reason
 * @returns {Words}
 */
export function forEnd(reason) {
  /** @type {Record<string, Words>} */
  const known = {
    left: ["You left the game", ""],
    opponent_left: ["Your opponent left", "Find another below."],
    opponent_offline: ["Your opponent did not come back", "Find another below."],
    timed_out: ["You were gone for too long", "The game ended without you."],
    rematch: ["Rematch", "Setting up the board…"],
  };
  return known[reason] ?? ["The game is over", reason];
}

/**
 * @param {{ code?: string, message: string }} error
 * @returns {Words}
 */
export function forError({ code = "", message }) {
  if (["not_found", "room_full", "already_started"].includes(code)) {
    return ["That invitation is no longer open", "Ask your friend for a new link."];
  }
  if (code === "no_rematch") return ["The rematch fell through", "Find another opponent below."];
  return ["That did not work", message];
}

export function randomName() {
  const pick = (/** @type {string} */ words) => {
    const list = words.split(" ");
    return list[Math.floor(Math.random() * list.length)];
  };
  return `${pick("Bold Brisk Calm Deft Keen Lucky Merry Nimble Quiet Sly Sunny Wise")} ${pick(
    "Crane Finch Fox Gecko Hare Heron Lynx Moth Newt Otter Owl Wren",
  )}`;
}
