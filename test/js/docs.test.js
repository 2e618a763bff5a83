// Runs each example of the manual, twice at once, and looks for the lines that it marks with "// →".
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { root } from "../server.js";
import { runNode, serve } from "./rig.js";

const server = await serve();
const examples = [...readFileSync(`${root}/docs/javascript.md`, "utf8").matchAll(/^## (.*)\n(?:(?!## ).*\n)*?```js\n([^]*?)```/gm)];
examples.push(readFileSync(`${root}/README.md`, "utf8").match(/^# (.*)\n[^]*?```js\n([^]*?)```/));

describe("docs/javascript.md", { timeout: 90_000 }, () => {
  it("has examples", () => assert.equal(examples.length, 5));

  for (const [, heading, source] of examples) {
    it(heading, async (t) => {
      const programs = [1, 2].map(() => runNode(t, source.replaceAll("ws://localhost:7420", server.ws)));
      assert.deepEqual(await Promise.all(programs.map(({ exited }) => exited)), [0, 0]);
      const lines = programs.flatMap(({ output }) => output.split("\n"));
      for (const [, line] of source.matchAll(/\/\/ → (.*)/g)) assert.ok(lines.includes(line), `${line} is not in ${lines}`);
    });
  }
});
