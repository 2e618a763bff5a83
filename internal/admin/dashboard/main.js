// Signs in, shows the view that the address names, and keeps it up to date.
import { hasToken, SignedOut, signIn, signOut } from "./api.js";
import { find } from "./dom.js";
import { gamePage } from "./game.js";
import { overview } from "./overview.js";

const POLL_MS = 2000;

/** @type {import("./table.js").View | null} */
let view = null;
let polls = 0;

/**
 * @param {string} text
 * @param {string} className
 */
const setStatus = (text, className) => Object.assign(find("#status"), { textContent: text, className });

function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  if (address.has("token")) {
    signIn(location.hash);
    history.replaceState(null, "", location.pathname);
  }
  const game = address.get("game");
  view = !hasToken() ? null : game ? gamePage(game, address.get("list") ?? "", address.get("prefix") ?? "") : overview();
  find("main").replaceChildren(view?.node ?? "");
  find("#sign-in").hidden = hasToken();
  find("#sign-out").hidden = !hasToken();
  setStatus("", "");
  poll();
}

/** Refreshes the view, and goes on doing so until a later call takes over or the page is hidden. */
async function poll() {
  const mine = ++polls;
  while (view && mine === polls) {
    const error = await view.refresh().then(() => null, (/** @type {Error} */ failure) => failure);
    if (mine !== polls) return;
    if (error instanceof SignedOut) leave();
    setStatus(error?.message ?? "Live", error ? "red" : "green");
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) return;
  }
}

function leave() {
  signOut();
  route();
}

find("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn(find("#token").value);
  find("#token").value = "";
  route();
};
find("#sign-out").onclick = leave;
addEventListener("hashchange", route);
addEventListener("refresh", poll);
document.addEventListener("visibilitychange", () => document.hidden || poll());
route();
