// The first page: the whole server now and over the last minutes, its games and its nodes.
import { call, get } from "./api.js";
import { chart } from "./chart.js";
import { badge, bytes, count, duration, element, link, typed } from "./dom.js";
import { table } from "./table.js";

/**
 * @typedef {object} Sample
 * @property {number} at
 * @property {number} online
 * @property {number} waiting
 * @property {number} playing
 * @property {number} [started]
 * @property {Record<string, number>} [ended]
 * @property {number} [seated]
 * @property {number} [wait_seconds]
 * @property {number} [longest_wait]
 */

const SAMPLE_MS = 2000;
const KEPT_MS = 30 * 60_000;
const STEPS = 60;
const REASONS = { opponent_left: "blue", rematch: "green", finished: "violet", opponent_offline: "yellow", server_lost: "red" };

/** @type {Sample[]} */
let samples = [];

/**
 * @param {Sample[]} some
 * @param {(sample: Sample) => number | undefined} of
 */
const sum = (some, of) => some.reduce((total, sample) => total + (of(sample) ?? 0), 0);

/**
 * @param {Sample[]} some
 * @param {(sample: Sample) => number | undefined} of
 */
const peak = (some, of) => Math.max(...some.map((sample) => of(sample) ?? 0));

/** @param {Sample[]} some */
const meanWait = (some) => (sum(some, (s) => s.seated) ? sum(some, (s) => s.wait_seconds) / sum(some, (s) => s.seated) : null);

/** @returns {[ReturnType<typeof chart>, (some: Sample[]) => (number | null)[]][]} Each chart, and its values for a step. */
const makeCharts = () => [
  [
    chart({ title: "Players", format: count, series: [{ name: "online", colour: "blue" }] }),
    (some) => [peak(some, (s) => s.online)],
  ],
  [
    chart({ title: "In line", format: count, series: [{ name: "waiting", colour: "yellow" }] }),
    (some) => [peak(some, (s) => s.waiting)],
  ],
  [
    chart({ title: "Wait for a match", format: duration, least: 0.02, series: [{ name: "longest", colour: "red" }, { name: "mean", colour: "violet" }] }),
    (some) => [meanWait(some) === null ? null : peak(some, (s) => s.longest_wait), meanWait(some)],
  ],
  [
    chart({ title: "Matches", format: count, series: [{ name: "running", colour: "green" }] }),
    (some) => [peak(some, (s) => s.playing)],
  ],
  [
    chart({ title: "Matches started", format: count, bars: true, series: [{ name: "started", colour: "green" }] }),
    (some) => [sum(some, (s) => s.started)],
  ],
  [
    chart({
      title: "Why matches ended", format: count, bars: true,
      series: Object.entries(REASONS).map(([reason, colour]) => ({ name: reason.replace("_", " "), colour })),
    }),
    (some) => Object.keys(REASONS).map((reason) => sum(some, (s) => s.ended?.[reason])),
  ],
];

/** Cuts the samples into steps. The charts span two minutes at first, and more as the history grows. */
function steps() {
  const last = samples[samples.length - 1].at;
  const step = SAMPLE_MS * Math.min(Math.max(Math.ceil((last - samples[0].at) / STEPS / SAMPLE_MS), 1), KEPT_MS / STEPS / SAMPLE_MS);
  const to = Math.ceil(last / step) * step;
  const span = { from: to - STEPS * step, to, step };
  /** @type {Map<number, Sample[]>} */
  const byEnd = new Map();
  for (const sample of samples.filter(({ at }) => at > span.from)) {
    const end = Math.ceil(sample.at / step) * step;
    byEnd.set(end, [...(byEnd.get(end) ?? []), sample]);
  }
  return { span, groups: [...byEnd] };
}

/** @returns {import("./table.js").View} */
export function overview() {
  const tiles = element("dl.tiles");
  const charts = makeCharts();
  /** @type {Record<string, number>} */
  let sessions = {};
  let self = "";

  const games = table({
    title: "Games",
    search: "Name starts with…",
    empty: "No game here.",
    load: (prefix, after) => call("", { op: "survey", of: "games", prefix, after }),
    columns: [
      ["Game", ({ game, listed }) => element("span.pair", link({ game }, typed(game)), listed ? badge("listed") : "")],
      ["Online", (row) => count(row.online), "number"],
      ["Matches", (row) => count(row.matches), "number"],
      ["Rooms", (row) => count(row.rooms), "number"],
    ],
  });
  const nodes = table({
    title: "Nodes",
    empty: "",
    async load() {
      const answer = await get("nodes");
      self = answer.self;
      return { rows: answer.nodes.map((/** @type {{ id: string }} */ node) => ({ ...node, sessions: sessions[node.id] })) };
    },
    columns: [
      ["Host", (row) => element("span.pair", typed(row.host), element("small", `pid ${row.pid}${row.id === self ? ", this one" : ""}`))],
      ["Role", (row) => badge(row.role)],
      ["Sessions", (row) => (row.sessions === undefined ? "–" : count(row.sessions)), "number"],
    ],
  });

  async function takeCensus() {
    const { census } = await call("", { op: "census", since: samples.at(-1)?.at ?? 0 });
    const newest = samples.at(-1)?.at ?? 0;
    samples = [...samples, ...census.samples.filter((/** @type {Sample} */ s) => s.at > newest)].filter(({ at }) => at > census.now.at - KEPT_MS);
    sessions = census.sessions;
    const wait = meanWait([...samples.filter(({ at }) => at > census.now.at - 60_000), census.now]);
    const figures = [
      ["Players online", count(census.now.online)],
      ["In line", count(census.now.waiting)],
      ["Matches running", count(census.now.playing)],
      ["Mean wait, last minute", wait === null ? "–" : duration(wait)],
      [`Stored, in ${count(census.variables)} variables`, bytes(census.bytes)],
    ];
    tiles.replaceChildren(...figures.map(([name, value]) => element("div.card", element("dt", name), element("dd", value))));
    if (!samples.length) return;
    const { span, groups } = steps();
    for (const [{ draw }, values] of charts) draw(groups.map(([at, some]) => ({ at, values: values(some) })), span);
  }

  return {
    node: element("div.page", tiles, element("div.charts", ...charts.map(([{ node }]) => node)), element("div.split", games.node, nodes.node)),
    // The nodes are shown even while the owner does not answer.
    refresh: () => Promise.all([takeCensus().finally(nodes.refresh), games.refresh()]),
  };
}
