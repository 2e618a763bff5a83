// Sets up the page: one table, or two with ?players=2. The game itself starts in game.js.
import { find } from "./dom.js";
import { connect } from "./duovar.js";
import { play } from "./game.js";
import { Variables } from "./variables.js";
import { View } from "./view.js";
import { randomName } from "./words.js";

const server = new URL(".", location.href).href;
const sideBySide = new URLSearchParams(location.search).get("players") === "2";
const invitation = new URLSearchParams(location.hash.slice(1)).get("room");

// An invitation is used once. One that is pasted into an open tab changes only the hash.
history.replaceState(null, "", location.pathname + location.search);
addEventListener("hashchange", () => location.reload());
// The page that came after this one in the tab took over its player.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

document.body.classList.toggle("pair", sideBySide);
const views = [addTable("", invitation)];
if (sideBySide) views.push(addTable("second", null));

/**
 * @param {string} slot Keeps the two players of one tab apart.
 * @param {string | null} code
 */
function addTable(slot, code) {
  const template = /** @type {HTMLTemplateElement} */ (find(document, "template"));
  const root = find(document, ".tables").appendChild(find(document.importNode(template.content, true), ".table"));
  const name = sessionStorage.getItem(`name${slot}`) ?? randomName();
  sessionStorage.setItem(`name${slot}`, name); // so that a reload renames nobody
  /** @type {Variables | undefined} */
  let variables;
  const view = new View(root, name, () => {
    variables?.follow(view);
    flashTitle();
  });

  connect(server, "four-in-a-row", { profile: { name }, slot, onconnection: (online) => view.showConnection(online) })
    .then((client) => {
      if (!slot) variables = new Variables(find(document, ".variables dl"), client);
      play(client, view, code);
      return client.closed;
    })
    .catch((error) => error)
    .then((error) => {
      view.showError(error);
      view.onstranger = view.onfriend = () => location.reload();
    });
  return view;
}

const { title } = document;
/** @type {number | undefined} */
let flashing;

/** An offer is answered only while the page is visible, so a hidden one calls its player back. */
function flashTitle() {
  if (document.hidden && views.some((view) => view.state === "matching")) {
    if (flashing) return;
    const flip = () => (document.title = document.title === title ? "● An opponent is waiting!" : title);
    flashing = window.setInterval(flip, 1000);
    flip();
  } else if (flashing) {
    clearInterval(flashing);
    flashing = undefined;
    document.title = title;
  }
}
document.addEventListener("visibilitychange", flashTitle);
