import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { it } from "node:test";
import { dataOf, rig, serve, take, until } from "./rig.js";

process.env.CHESS_SECRET = "s".repeat(32);
const server = await serve("games: {chess: {accounts: {secret_env: CHESS_SECRET}, queues: {default: {grace: 1m}}}}");

function sign(claims) {
  const body = [{ alg: "HS256" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${body}.${createHmac("sha256", process.env.CHESS_SECRET).update(body).digest("base64url")}`;
}

it("a match outlasts its token and a crash, but the next one needs a new token", { timeout: 90_000 }, async (t) => {
  const players = rig(t, server, "chess");
  const exp = Math.ceil(Date.now() / 1000) + 5;
  const token = sign({ sub: "ada", name: "Ada", game: "chess", exp });
  const ada = await players.connect({ token });
  const [mine, theirs] = await Promise.all([ada.pair(), players.pair()]);
  assert.deepEqual(theirs.profiles[mine.seat].account, { id: "@ada", name: "Ada" });

  await until(() => Date.now() > exp * 1000);
  await server.kill();
  await server.start();
  mine.send("e4");
  assert.deepEqual(dataOf(await take(theirs, 1)), ["e4"]);

  await mine.leave();
  await assert.rejects(ada.pair(), { code: "bad_token" });
  await assert.rejects(players.connect({ token }), { code: "bad_token", message: /expired/ });
});
