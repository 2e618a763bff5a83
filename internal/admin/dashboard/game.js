// One game's lists.
import { call } from "./api.js";
import { badge, button, count, duration, element, link, typed } from "./dom.js";
import { moderate } from "./moderate.js";
import { table } from "./table.js";

/** @typedef {{ player: string, profile?: any, state: string }} Player */

const LONG_VALUE = 50;

/** @param {string} id */
const short = (id) => Object.assign(element("code", id.slice(0, 8)), { title: id });

/**
 * The name that a back end vouched for, with a mark, or else the one that the player gave.
 * @param {Player} row
 */
function nameOf({ player, profile }) {
  if (player.startsWith("@")) return element("span.pair", typed(String(profile?.account?.name ?? player)), badge("account"));
  return typeof profile?.name === "string" ? typed(profile.name) : element("span.none", `guest ${player.slice(0, 4)}`);
}

/**
 * A private room's code lets in whoever sees the screen.
 * @param {{ name: string, value: any }} variable
 */
const withoutPrivateCode = ({ name, value }) => (name.startsWith("room.") && value.private ? { ...value, code: "(private)" } : value);

/** @param {unknown} value */
function json(value) {
  const text = JSON.stringify(value);
  if (text.length <= LONG_VALUE) return element("code", text);
  return element("details", element("summary", element("code", `${text.slice(0, LONG_VALUE)}…`)), element("pre", JSON.stringify(value, null, 2)));
}

/**
 * @param {string} game
 * @returns {Record<string, { search?: string, empty: string, columns: import("./table.js").Column[] }>}
 */
function lists(game) {
  const seats = (/** @type {{ players: Player[] }} */ { players }) =>
    element("span.seats", ...players.map((row) =>
      element("span.pair", link({ game, list: "players", prefix: row.player }, nameOf(row)), row.state && row.state !== "present" ? badge(row.state) : "")));
  const actions = (/** @type {Parameters<typeof moderate>[0][]} */ ...ops) => (/** @type {Player} */ row) =>
    element("span.actions", ...ops.map((op) => button(op, () => moderate(op, game, row.player, nameOf(row)))));
  return {
    queues: {
      search: "Name starts with…",
      empty: "No queue here.",
      columns: [
        ["Queue", (row) => typed(row.queue)],
        ["Seats", (row) => count(row.size), "number"],
        ["In line", (row) => count(row.waiting), "number"],
        ["First has waited", (row) => (row.waiting ? duration(row.longest_ms / 1000) : "–"), "number"],
        ["Offers", (row) => count(row.offers), "number"],
        ["Matches", (row) => count(row.matches) + (row.max_matches ? ` of ${count(row.max_matches)}` : ""), "number"],
        ["Tickets drawn", (row) => count(row.tickets), "number"],
      ],
    },
    rooms: {
      empty: "No room here.",
      columns: [
        ["Code", (row) => (row.private ? badge("private") : element("code", row.code))],
        ["Queue", (row) => typed(row.queue)],
        ["State", (row) => badge(row.begun ? "begun" : "filling")],
        ["Players, host first", seats, "wide"],
        ["Seats", (row) => `${row.players.length} of ${row.size}`, "number"],
      ],
    },
    matches: {
      search: "Id starts with…",
      empty: "No match here.",
      columns: [
        ["Match", (row) => short(row.match)],
        ["Queue", (row) => typed(row.queue)],
        ["State", (row) => badge(row.reason ?? row.state)],
        ["Players", seats, "wide"],
        ["Running for", (row) => (row.state === "playing" ? duration(Math.floor((row.age_ms ?? 0) / 1000)) : "–"), "number"],
      ],
    },
    players: {
      search: "Id starts with…",
      empty: "No player here.",
      columns: [
        ["Name", nameOf],
        ["Id", (row) => link({ game, list: "variables", prefix: `player.${row.player}.` }, element("code", typed(row.player)))],
        ["State", (row) => badge(row.state)],
        ["Place", (row) => row.place ?? "–"],
        ["", actions("remove", "ban", "erase"), "number"],
      ],
    },
    variables: {
      search: "Name starts with…",
      empty: "No variable here.",
      columns: [
        ["Name", (row) => element("code", row.name), "name"],
        ["Value", (row) => json(withoutPrivateCode(row)), "wide"],
        ["Revision", (row) => count(row.rev), "number"],
      ],
    },
    bans: {
      search: "Id starts with…",
      empty: "No ban here.",
      columns: [
        ["Player", (row) => element("code", typed(row.player))],
        ["Reason", (row) => typed(row.reason ?? "–")],
        ["Until", (row) => (row.until ? new Date(row.until).toLocaleString() : "for good")],
        ["", actions("unban"), "number"],
      ],
    },
  };
}

/**
 * @param {string} game
 * @param {string} wanted The list to show.
 * @param {string} prefix
 * @returns {import("./table.js").View}
 */
export function gamePage(game, wanted, prefix) {
  const all = lists(game);
  const list = Object.hasOwn(all, wanted) ? wanted : "queues";
  const tabs = Object.keys(all).map((name) => Object.assign(link({ game, list: name }, name), { ariaCurrent: name === list ? "page" : null }));
  const { node, refresh } = table({
    ...all[list],
    title: element("nav", ...tabs),
    prefix,
    async load(prefix, after) {
      if (list !== "variables") return call(game, { op: "survey", of: list, prefix, after });
      const { vars, next } = await call(game, { op: "list", prefix, after, limit: 50 });
      return { rows: vars, next };
    },
  });
  return { node: element("div.page", element("h2.crumbs", link({}, "Overview"), element("span.none", "/"), typed(game)), node), refresh };
}
