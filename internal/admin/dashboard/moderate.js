// Asks before it acts on a player.
import { call } from "./api.js";
import { element, find } from "./dom.js";
import { refreshNow } from "./table.js";

const CONSEQUENCES = {
  remove: "They lose their place and are disconnected, and may come back.",
  ban: "They are removed and kept out of this game. A guest can come back as a new guest.",
  unban: "They may play this game again.",
  erase: "They are removed, and their saved variables are deleted. This cannot be undone.",
};

/**
 * @param {keyof typeof CONSEQUENCES} op
 * @param {string} game
 * @param {string} player
 * @param {Node} name
 */
export function moderate(op, game, player, name) {
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
  const verb = op[0].toUpperCase() + op.slice(1);
  find("dialog h2").replaceChildren(`${verb} `, name, element("code", player));
  find("dialog p").textContent = CONSEQUENCES[op];
  find("#confirm").textContent = verb;
  find("#refusal").textContent = find("#reason input").value = "";
  find("#reason").hidden = op !== "remove" && op !== "ban";
  find("#length").hidden = op !== "ban";
  find("#cancel").onclick = () => dialog.close();
  find("dialog form").onsubmit = async (event) => {
    event.preventDefault();
    try {
      await call(game, { op, player, reason: find("#reason input").value, ttl_ms: Number(find("#length select").value) });
      dialog.close();
      refreshNow();
    } catch (error) {
      find("#refusal").textContent = /** @type {Error} */ (error).message;
    }
  };
  dialog.showModal();
}
