// A table that holds one page of a list at a time.
import { button, element } from "./dom.js";

/**
 * @typedef {[heading: string, cell: (row: any) => import("./dom.js").Child, className?: string]} Column
 * @typedef {(prefix: string, after: string) => Promise<{ rows: any[], next?: string }>} Load
 * @typedef {{ node: Node, refresh: () => Promise<unknown> }} View
 */

/** Asks the page to bring its view up to date now. */
export const refreshNow = () => void dispatchEvent(new Event("refresh"));

/**
 * @param {{ title: Node | string, columns: Column[], load: Load, empty: string, search?: string, prefix?: string }} options
 *   `search` describes what the list can be searched by.
 * @returns {View}
 */
export function table({ title, columns, load, empty, search, prefix = "" }) {
  /** The `after` of each page up to this one. */
  let pages = [""];
  let next = "";
  /** @type {Map<string, HTMLElement>} The rows on show, by their JSON. */
  let shown = new Map();
  let asked = 0;

  const selecting = () => getSelection()?.type === "Range" && body.contains(getSelection()?.anchorNode ?? null);
  const turn = (/** @type {string[]} */ to) => {
    pages = to;
    if (selecting()) getSelection()?.removeAllRanges();
    forward.disabled = true;
    refreshNow();
  };
  const back = button("Previous", () => turn(pages.slice(0, Math.max(pages.length - 1, 1))));
  const forward = button("Next", () => turn([...pages, next]));
  const position = element("span");
  const pager = Object.assign(element("footer", position, back, forward), { hidden: true });
  const box = Object.assign(document.createElement("input"), { type: "search", placeholder: search, ariaLabel: search, hidden: !search, value: prefix });
  box.oninput = () => turn([""]);
  const body = element("tbody");
  const cell = (/** @type {string} */ tag, /** @type {Column} */ [, , className], /** @type {Node | string} */ content) =>
    element(className ? `${tag}.${className}` : tag, content);
  const head = element("thead", element("tr", ...columns.map((column) => cell("th", column, column[0]))));
  const nothing = Object.assign(element("p.empty", empty), { hidden: true });

  return {
    node: element(
      "section.card.list",
      element("header", typeof title === "string" ? element("h2", title) : title, box),
      element("div.scroll", element("table", head, body)),
      nothing,
      pager,
    ),
    async refresh() {
      const mine = ++asked;
      const page = await load(box.value, pages[pages.length - 1]);
      if (mine !== asked) return;
      next = page.next ?? "";
      [back.disabled, forward.disabled, pager.hidden] = [pages.length === 1, !next, pages.length === 1 && !next];
      position.textContent = `Page ${pages.length}`;
      nothing.hidden = page.rows.length > 0;
      // Rows stay put while someone copies from them, and one that has not changed keeps its focus and what was opened in it.
      if (selecting()) return;
      const before = shown;
      shown = new Map();
      for (const row of page.rows) {
        const key = JSON.stringify(row);
        shown.set(key, before.get(key) ?? element("tr", ...columns.map((column) => cell("td", column, column[1](row)))));
      }
      for (const [key, line] of before) if (!shown.has(key)) line.remove();
      [...shown.values()].forEach((line, i) => body.children[i] === line || body.insertBefore(line, body.children[i] ?? null));
    },
  };
}
