import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { build, sb3 } from "../../clients/scratch/build.js";

test("the committed project is what its source builds", () => {
  assert.ok(readFileSync(sb3).equals(build()), "run node clients/scratch/build.js");
});
