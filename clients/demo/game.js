// All of the game that deals with duovar. view.js draws, and rules.js knows four in a row.
/** @import { Client, Match, Room } from "./duovar.js" */
/** @import { View } from "./view.js" */

/**
 * Finds games for one player, for as long as the page is open.
 * @param {Client} client
 * @param {View} view
 * @param {string | null} invitation The code of a friend's room.
 */
export function play(client, view, invitation) {
  /** @type {import("./duovar.js").RoomOptions} */
  const options = {
    onstatus: (status) => view.showStatus(status),
    onpresence: () => view.draw(),
    onrematch: (seats) => view.showRematch(seats),
    onchange(room) {
      view.showRoom(room);
      // Skip the countdown. If this comes too late, the match is starting anyway.
      if (room.host === client.player && room.players.length === 2) room.begin().catch(() => {});
    },
  };

  /** @param {Promise<Match>} found */
  async function start(found) {
    try {
      /** @type {Match | null} */
      let match = await found;
      for (; match; match = await match.next) await playMatch(client, match, view);
    } catch (error) {
      view.showError(error);
    }
  }
  const inRoom = async (/** @type {Promise<Room>} */ entered) => (await entered).match;

  view.onstranger = () => start(client.pair(options));
  view.onfriend = () => start(inRoom(client.create({ ...options, private: true })));

  // After a reload the player may still be in a room or a match. pair() returns that match.
  const code = invitation ?? client.roomCode;
  start(code && client.place !== "match" ? inRoom(client.join(code, options)) : client.pair(options));
}

/**
 * @param {Client} client
 * @param {Match} match
 * @param {View} view
 */
async function playMatch(client, match, view) {
  view.showMatch(match);
  view.onrematch = () => match.rematch();
  view.onleave = () => match.leave();

  // The moves are a match variable, so that a reloaded page gets the board back.
  const name = `${match.prefix}moves`;
  view.onmove = (moves) => client.set(name, moves).catch(console.warn); // as when the match has just ended
  const watch = await client.watch(name, ({ value, deleted }) => deleted || view.showMoves(value));

  // Where a player is aiming matters only now, so it is a message.
  view.onaim = (column) => match.send(column);
  for await (const { data } of match) view.showAim(data);

  watch.stop();
  const { reason } = await match.ended;
  view.showEnd(reason);
  if (reason === "rematch" && !(await match.next)) view.showError({ code: "no_rematch" });
}
