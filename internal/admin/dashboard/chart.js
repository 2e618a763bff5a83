// A chart of the last minutes, as lines or stacked bars.
import { element } from "./dom.js";

/**
 * @typedef {{ name: string, colour: string }} Series
 * @typedef {{ at: number, values: (number | null)[] }} Point One value for each series; null is no data.
 */

// The drawing is stretched to its box, so the labels are outside it.
const WIDTH = 1000;
const HEIGHT = 100;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/**
 * A round number at or above `most`, whose half is round too.
 * @param {number} most
 */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= most && step * unit !== 1) ?? 10);
}

/**
 * Cuts a series where it has no data, so that no line claims any there.
 * @param {Point[]} points
 * @param {number} series
 */
function stretches(points, series) {
  /** @type {Point[][]} */
  const all = [[]];
  for (const point of points) {
    if (point.values[series] === null) all.push([]);
    else all[all.length - 1].push(point);
  }
  return all.filter((stretch) => stretch.length);
}

/** @param {number} at */
const clock = (at) => new Date(at).toLocaleTimeString([], { hour12: false });

/**
 * @param {{ title: string, series: Series[], format: (value: number) => string, least?: number, bars?: boolean }} options
 *   `least` is the lowest that the top of the scale may be.
 */
export function chart({ title, series, format, least = 2, bars = false }) {
  const plot = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": title });
  const [scale, times, legend, moment] = ["div.scale", "div.times", "ul.legend", "small"].map((tag) => element(tag));
  const cursor = shape("path", { class: "cursor" });
  /** @type {Point[]} */
  let points = [];
  let x = (/** @type {number} */ at) => at;
  /** @type {number | null} Where the pointer is. */
  let pointed = null;

  /** Shows the values under the pointer, or else the latest; for bars, the totals. */
  function annotate() {
    const near = pointed === null ? undefined : (points.find(({ at }) => x(at) >= Number(pointed)) ?? points.at(-1));
    cursor.setAttribute("d", near ? `M${x(near.at)} 0V${HEIGHT}` : "");
    moment.textContent = near ? clock(near.at) : "";
    const rows = series.flatMap(({ name, colour }, i) => {
      const values = points.map((point) => point.values[i]);
      const total = values.reduce((sum, value) => Number(sum) + Number(value), 0);
      const value = near ? near.values[i] : bars ? total : values.findLast((one) => one !== null);
      return bars && !total ? [] : element(`li.${colour}`, `${name} `, element("b", typeof value === "number" ? format(value) : "–"));
    });
    legend.replaceChildren(...(rows.length ? rows : [element("li.none", "none yet")]));
  }

  plot.onpointermove = (event) => {
    const box = plot.getBoundingClientRect();
    pointed = ((event.clientX - box.left) / box.width) * WIDTH;
    annotate();
  };
  plot.onpointerleave = () => {
    pointed = null;
    annotate();
  };

  return {
    node: element("figure.card.chart", element("figcaption", element("h2", title), moment), legend, scale, plot, times),
    /**
     * @param {Point[]} shown Each is at the end of its `step`.
     * @param {{ from: number, to: number, step: number }} span
     */
    draw(shown, { from, to, step }) {
      points = shown;
      x = (at) => ((at - (bars ? step / 2 : 0) - from) / (to - from)) * WIDTH;
      const heights = points.map(({ values }) => values.reduce((a, b) => (bars ? Number(a) + Number(b) : Math.max(Number(a), Number(b))), 0));
      const top = ceiling(Math.max(least, ...heights.map(Number)));
      const y = (/** @type {number} */ value) => HEIGHT - (value / top) * HEIGHT;
      const stacked = points.map(() => 0);
      const width = (step / (to - from)) * WIDTH * 0.7;
      const marks = series.flatMap(({ colour }, i) => {
        if (bars) {
          const boxes = points.map(({ at, values }, j) => `M${x(at) - width / 2} ${y(stacked[j])}h${width}V${y((stacked[j] += Number(values[i])))}h${-width}z`);
          return shape("path", { class: `bar ${colour}`, d: boxes.join("") });
        }
        return stretches(points, i).flatMap((known) => {
          const d = `M${known.map(({ at, values }) => `${x(at)} ${y(Number(values[i]))}`).join("L")}h0`;
          return [shape("path", { class: `area ${colour}`, d: `${d}V${HEIGHT}H${x(known[0].at)}z` }), shape("path", { class: `line ${colour}`, d })];
        });
      });
      plot.replaceChildren(shape("path", { class: "grid", d: [0, HEIGHT / 2, HEIGHT].map((at) => `M0 ${at}H${WIDTH}`).join("") }), ...marks, cursor);
      scale.replaceChildren(...[top, top / 2, 0].map((value) => element("span", format(value))));
      times.replaceChildren(...[from, (from + to) / 2, to].map((at) => element("span", clock(at))));
      annotate();
    },
  };
}
