// The project's pictures, as SVG.

/** One backdrop for each value of ☁ pair.state. */
const states = [
  { name: "idle", colour: "#5b6577", title: "Tug of war", hint: "Waiting for the server. Did you click the green flag?" },
  { name: "queued", colour: "#2f6fdb", title: "Waiting in line", hint: "Open the game in a second window to meet yourself." },
  { name: "offered", colour: "#b86e00", title: "Found someone", hint: "Checking that you are both here." },
  { name: "playing", colour: "#1d8a4e", title: "Click to pull!", hint: "Get ten clicks ahead to win. Press space for a new game." },
  { name: "gone", colour: "#c23b4b", title: "Your opponent is gone", hint: "Press space to play again." },
  { name: "displaced", colour: "#7d4cc9", title: "You lost your place", hint: "Press space to line up again." },
];

/** @type {(x: number, y: number, size: number, colour: string, words: string) => string} */
const text = (x, y, size, colour, words) =>
  `<text x="${x}" y="${y}" font-size="${size}" fill="${colour}" font-family="Sans Serif, sans-serif" text-anchor="middle">${words}</text>`;

/** @type {(width: number, height: number, ...shapes: string[]) => { svg: string, width: number, height: number }} */
const picture = (width, height, ...shapes) => ({
  width,
  height,
  svg: `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">${shapes.join("")}</svg>`,
});

/** @type {(current: string) => string[]} */
const stateChips = (current) =>
  states.slice(1).flatMap(({ name, colour }, i) => [
    `<rect x="${11 + 93 * i}" y="320" width="86" height="28" rx="14" fill="${name === current ? colour : "#e3e7ee"}"/>`,
    text(54 + 93 * i, 339, 13, name === current ? "#fff" : "#5b6577", `${i + 1} ${name}`),
  ]);

export const backdrops = states.map(({ name, colour, title, hint }) => ({
  name,
  ...picture(
    480,
    360,
    `<rect width="480" height="360" fill="#f7f8fb"/><rect width="480" height="104" fill="${colour}"/>`,
    text(240, 50, 32, "#fff", title),
    text(240, 82, 15, "#fff", hint),
    `<path d="M30 230H450" stroke="#b58a54" stroke-width="10" stroke-linecap="round"/>`,
    `<path d="M80 196V264M400 196V264" stroke="#5b6577" stroke-width="3" stroke-dasharray="6 5"/>`,
    text(80, 288, 16, "#303846", "You"),
    text(400, 288, 16, "#303846", "Them"),
    ...stateChips(name),
  ),
}));

export const knot = {
  name: "knot",
  ...picture(40, 40, `<circle cx="20" cy="20" r="17" fill="#f0533f" stroke="#8f2416" stroke-width="4"/>`),
};
