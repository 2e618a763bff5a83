// The grid of discs, played by pointer, by arrows and Enter, or by the keys 1 to 7.
import { element } from "./dom.js";
import { COLUMNS, ROWS, isLegal } from "./rules.js";

/** By side. */
export const COLOURS = ["red", "yellow"];

export class Board {
  #root;
  #columns;

  /**
   * @param {HTMLElement} root
   * @param {(column: number) => void} onpick
   * @param {(column: number) => void} onaim
   */
  constructor(root, onpick, onaim) {
    this.#root = root;
    this.#columns = Array.from({ length: COLUMNS }, (_, column) => {
      const button = element("button", "column", ...Array.from({ length: ROWS }, () => element("span", "cell")));
      button.onclick = () => onpick(column);
      button.onpointerenter = button.onfocus = () => onaim(column);
      return button;
    });
    root.append(...this.#columns);
    root.onkeydown = ({ key, target, ctrlKey, metaKey, altKey }) => {
      if (ctrlKey || metaKey || altKey) return;
      const step = { ArrowLeft: COLUMNS - 1, ArrowRight: 1 }[key];
      if (step) this.#columns[(this.#columns.findIndex((button) => button === target) + step) % COLUMNS].focus();
      const numbered = /^\d$/.test(key) && this.#columns[Number(key) - 1];
      if (numbered) {
        numbered.focus();
        numbered.click();
      }
    };
  }

  focus() {
    this.#columns[COLUMNS >> 1].focus({ preventScroll: true, focusVisible: false });
  }

  /**
   * @param {import("./rules.js").Position} position
   * @param {boolean} myTurn
   * @param {unknown} aim The column over which the next disc hovers.
   */
  draw(position, myTurn, aim) {
    this.#root.dataset.turn = COLOURS[position.turn];
    this.#root.classList.toggle("won", position.line.length > 0);
    this.#columns.forEach((button, column) => {
      const discs = position.columns[column].map((side) => COLOURS[side]);
      button.ariaLabel = `Column ${column + 1}: ${discs.join(", ") || "empty"}`;
      button.ariaDisabled = String(!myTurn || !isLegal(position, column));
      button.classList.toggle("aimed", aim === column && isLegal(position, column));
      [...button.children].forEach((cell, row) => {
        if (!discs[row]) return cell.replaceChildren();
        const disc = /** @type {HTMLElement} */ (cell.firstChild ?? cell.appendChild(element("span", "")));
        disc.className = `disc ${discs[row]}`;
        disc.classList.toggle("winning", position.line.some(([x, y]) => x === column && y === row));
        disc.style.setProperty("--fall", String(ROWS - row));
      });
    });
  }
}
