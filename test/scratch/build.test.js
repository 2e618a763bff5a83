import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { build, sb3 } from "../../clients/scratch/build.js";
import { talkToServer } from "../../clients/scratch/project.js";

test("the committed project is what its source builds", () => {
  assert.ok(readFileSync(sb3).equals(build()), "run node clients/scratch/build.js");
});

const wording = {
  event_whenflagclicked: "when green flag clicked",
  data_setvariableto: "set [VARIABLE] to VALUE",
  control_forever: "forever SUBSTACK end",
  control_if: "if CONDITION then SUBSTACK end",
  control_if_else: "if CONDITION then SUBSTACK else SUBSTACK2 end",
  sensing_timer: "(timer)",
  sensing_resettimer: "reset timer",
  operator_random: "(pick random FROM to TO)",
  operator_equals: "<OPERAND1 = OPERAND2>",
  operator_gt: "<OPERAND1 > OPERAND2>",
};

function spell(part) {
  if (Array.isArray(part)) return part.map(spell).join(" ");
  if (!part.opcode) return `(${part.name ?? part})`;
  return wording[part.opcode].replace(/[A-Z]+\d?/g, (slot) => part.fields?.[slot]?.[0] ?? spell(part.inputs[slot]));
}

test("the guide's script is the one that the project runs", () => {
  const guide = readFileSync(new URL("../../docs/scratch.md", import.meta.url), "utf8");
  assert.equal(guide.match(/```text\n(.*?)\n```/s)[1].replace(/\s+/g, " "), spell(talkToServer));
});
