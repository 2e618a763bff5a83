import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { root } from "../server.js";

const source = join(root, "clients/js");

test("pair() alone is at most 7 KB minified and gzipped", (t) => {
  const stdin = { contents: 'export { pair } from "./duovar.js"', resolveDir: source };
  const [{ text }] = buildSync({ stdin, bundle: true, minify: true, format: "esm", write: false }).outputFiles;
  const bytes = gzipSync(text).length;
  t.diagnostic(`${bytes} bytes`);
  assert.ok(bytes <= 7000, `${bytes} bytes`);
});

test("npm pack gives a package that imports and has types", (t) => {
  const project = mkdtempSync(join(tmpdir(), "duovar-package-"));
  t.after(() => rmSync(project, { recursive: true }));
  const run = (command, ...args) => execFileSync(command, args, { cwd: project, encoding: "utf8" });
  const packed = run("npm", "pack", "--silent", source).trim();
  writeFileSync(join(project, "package.json"), '{"type":"module"}');
  run("npm", "install", "--offline", "--no-audit", `./${packed}`);

  writeFileSync(join(project, "game.ts"), `
    import { pair } from "duovar";
    const match = await pair("ws://localhost:7420", "chess", { onstatus: (s) => s.state === "queued" && s.ahead });
    for await (const { from } of match) from.toFixed();
    // @ts-expect-error: a seat is a number
    match.seat.trim();`);
  run(join(root, "node_modules/.bin/tsc"), "game.ts", "--strict", "--noEmit", "--module", "nodenext", "--target", "es2023");
  const exported = run(process.execPath, "--input-type=module", "-e", 'console.log(Object.keys(await import("duovar")).join())');
  assert.equal(exported, "Client,DuovarError,Match,Room,Watch,connect,lockstep,pair\n");
});
