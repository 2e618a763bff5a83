// Builds the page. Strings only ever go in as text.

/** @typedef {Node | string} Child */

/** @param {string} selector */
export const find = (selector) => /** @type {HTMLInputElement} */ (document.querySelector(selector));

/**
 * @param {string} tag A tag, then any classes: "span.badge.good".
 * @param {Child[]} children
 */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export const button = (label, onclick) => Object.assign(/** @type {HTMLButtonElement} */ (element("button", label)), { onclick });

/**
 * @param {Record<string, string>} route
 * @param {Child[]} children
 */
export const link = (route, ...children) => Object.assign(element("a", ...children), { href: `#${new URLSearchParams(route)}` });

/**
 * Text that a player typed: cut short, and unable to turn its neighbours right to left.
 * @param {string} text
 */
export const typed = (text) => Object.assign(element("bdi.typed", text), { title: text });

/** @param {string} state One of the server's own words. */
export const badge = (state) => element(`span.badge.is-${state}`, state.replaceAll("_", " "));

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} n */
export const count = (n) => numbers.format(n);

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds > 0 && seconds < 1) return `${count(seconds < 0.01 ? seconds * 1000 : Math.round(seconds * 1000))} ms`;
  if (seconds < 120) return `${count(seconds < 10 ? seconds : Math.round(seconds))} s`;
  return seconds < 7200 ? `${count(seconds / 60)} min` : `${count(seconds / 3600)} h`;
}

/** @param {number} n */
export const bytes = (n) => (n < 1 << 20 ? `${count(n / 1024)} KiB` : `${count(n / (1 << 20))} MiB`);
