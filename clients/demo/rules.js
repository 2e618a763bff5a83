// Four in a row. A game is the list of columns played; side 0 moves first.

export const COLUMNS = 7;
export const ROWS = 6;

/**
 * @typedef {object} Position
 * @property {number[]} moves
 * @property {number[][]} columns The sides of each column's discs, from the bottom.
 * @property {number} turn The side to move.
 * @property {number[][]} line The column and row of each winning disc.
 * @property {number | undefined} winner
 * @property {boolean} over
 */

/**
 * Plays moves up to the first illegal one, since they may come from the opponent.
 * @param {unknown} moves
 */
export function replay(moves) {
  const columns = Array.from({ length: COLUMNS }, () => []);
  /** @type {Position} */
  const position = { moves: [], columns, turn: 0, line: [], winner: undefined, over: false };
  for (const column of Array.isArray(moves) ? moves : []) {
    if (!isLegal(position, column)) break;
    const row = position.columns[column].push(position.turn) - 1;
    position.moves.push(column);
    position.line = linesThrough(position.columns, column, row);
    if (position.line.length) position.winner = position.turn;
    position.over = position.line.length > 0 || position.moves.length === COLUMNS * ROWS;
    position.turn = 1 - position.turn;
  }
  return position;
}

/**
 * @param {Position} position
 * @param {any} column
 */
export function isLegal(position, column) {
  return !position.over && Number.isInteger(column) && position.columns[column]?.length < ROWS;
}

/**
 * @param {number[][]} columns
 * @param {number} column
 * @param {number} row
 */
function linesThrough(columns, column, row) {
  const run = (/** @type {number} */ dx, /** @type {number} */ dy) => {
    const discs = [];
    for (let x = column + dx, y = row + dy; columns[x]?.[y] === columns[column][row]; x += dx, y += dy) discs.push([x, y]);
    return discs;
  };
  return [[1, 0], [0, 1], [1, 1], [1, -1]]
    .map(([dx, dy]) => [[column, row], ...run(dx, dy), ...run(-dx, -dy)])
    .filter((line) => line.length >= 4)
    .flat();
}
