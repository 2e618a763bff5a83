// Talks to the server. The token stays in this tab, and travels only in a header.

const KEY = "duovar-dashboard";
const PATIENCE_MS = 12_000;

export class SignedOut extends Error {}

export const hasToken = () => sessionStorage.getItem(KEY) !== null;

/** @param {string} text A token, or a link that holds one. */
export const signIn = (text) => sessionStorage.setItem(KEY, text.replace(/^.*token=/s, "").replace(/[^\w.-]/g, ""));

export const signOut = () => sessionStorage.removeItem(KEY);

/**
 * Keeps a number that a double cannot hold as it was written, for JSON.stringify to give back.
 * @param {string} _key
 * @param {unknown} value
 * @param {{ source?: string }} [context]
 */
function exact(_key, value, context) {
  const large = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return large && context?.source ? /** @type {any} */ (JSON).rawJSON(context.source) : value;
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
export async function get(path, options) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` };
  const response = await fetch(`api/${path}`, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  if (response?.status === 401) throw new SignedOut("That token is wrong, expired or revoked");
  if (response?.headers.get("Content-Type") !== "application/json") throw new Error("The server does not answer");
  const answer = JSON.parse(await response.text(), exact);
  if (answer.ev === "error") throw new Error(answer.message);
  return answer;
}

/**
 * @param {string} game Empty for the whole server.
 * @param {object} request
 */
export const call = (game, request) => get(`call?${new URLSearchParams({ game })}`, { method: "POST", body: JSON.stringify(request) });
