// The Scratch blocks that the project uses, as functions, and their encoding in project.json.

/**
 * @typedef {object} Block
 * @property {string} opcode
 * @property {Record<string, Input>} [inputs]
 * @property {Record<string, (string | null)[]>} [fields]
 * @property {Block} [menu] The menu that this block covers.
 * @property {boolean} [boolean] Whether this is a six-sided block.
 */
/** @typedef {{ name: string, id: string }} Variable */
/** @typedef {number | string | Variable | Block} Value */
/** @typedef {Value | Block[]} Input */

/** @type {(name: string) => Variable} */
export const variable = (name) => ({ name, id: name.replace(/\W+/g, "-") });

/** @type {() => Block} */
export const whenFlagClicked = () => ({ opcode: "event_whenflagclicked" });
/** @type {() => Block} */
export const whenStageClicked = () => ({ opcode: "event_whenstageclicked" });
/** @type {() => Block} */
export const whenSpriteClicked = () => ({ opcode: "event_whenthisspriteclicked" });
/** @type {(key: string) => Block} */
export const whenKeyPressed = (key) => ({ opcode: "event_whenkeypressed", fields: { KEY_OPTION: [key, null] } });

/** @type {(...body: Block[]) => Block} */
export const forever = (...SUBSTACK) => ({ opcode: "control_forever", inputs: { SUBSTACK } });
/** @type {(condition: Block, then: Block[], otherwise?: Block[]) => Block} */
export const when = (CONDITION, SUBSTACK, SUBSTACK2) => ({
  opcode: SUBSTACK2 ? "control_if_else" : "control_if",
  inputs: { CONDITION, SUBSTACK, ...(SUBSTACK2 && { SUBSTACK2 }) },
});
/** @type {(seconds: Value) => Block} */
export const wait = (DURATION) => ({ opcode: "control_wait", inputs: { DURATION } });

/** @type {(variable: Variable, value: Value) => Block} */
export const set = ({ name, id }, VALUE) => ({
  opcode: "data_setvariableto",
  inputs: { VALUE },
  fields: { VARIABLE: [name, id] },
});
/** @type {(variable: Variable, by: Value) => Block} */
export const change = (target, by) => ({ ...set(target, by), opcode: "data_changevariableby" });

/** @type {(message: Value) => Block} */
export const say = (MESSAGE) => ({ opcode: "looks_say", inputs: { MESSAGE } });
/** @type {(x: Value) => Block} */
export const setX = (X) => ({ opcode: "motion_setx", inputs: { X } });
/** @type {(number: Block) => Block} */
export const switchBackdrop = (number) => ({
  opcode: "looks_switchbackdropto",
  inputs: { BACKDROP: { ...number, menu: { opcode: "looks_backdrops", fields: { BACKDROP: ["idle", null] } } } },
});

/** @type {() => Block} */
export const timer = () => ({ opcode: "sensing_timer" });
/** @type {() => Block} */
export const resetTimer = () => ({ opcode: "sensing_resettimer" });

/** @type {(opcode: string, left: string, right: string, boolean?: boolean) => (a: Value, b: Value) => Block} */
const operator = (opcode, left, right, boolean) => (a, b) => ({ opcode, boolean, inputs: { [left]: a, [right]: b } });
export const plus = operator("operator_add", "NUM1", "NUM2");
export const minus = operator("operator_subtract", "NUM1", "NUM2");
export const times = operator("operator_multiply", "NUM1", "NUM2");
export const random = operator("operator_random", "FROM", "TO");
export const join = operator("operator_join", "STRING1", "STRING2");
export const equal = operator("operator_equals", "OPERAND1", "OPERAND2", true);
export const more = operator("operator_gt", "OPERAND1", "OPERAND2", true);
export const less = operator("operator_lt", "OPERAND1", "OPERAND2", true);
export const and = operator("operator_and", "OPERAND1", "OPERAND2", true);

// How project.json tags an input, and the literals inside one.
const [LITERAL, BARE, COVERED] = [1, 2, 3];
const [NUMBER, TEXT, VARIABLE] = [4, 10, 12];

/**
 * Flattens scripts into the `blocks` of one target, side by side in the editor.
 * @param {Block[][]} scripts
 */
export function encode(scripts) {
  /** @type {Record<string, Record<string, unknown>>} */
  const blocks = {};

  /** @type {(stack: Block[], parent: string | null, extra?: object) => string} */
  function addStack([{ opcode, inputs = {}, fields = {} }, ...rest], parent, extra) {
    const id = `b${Object.keys(blocks).length}`;
    blocks[id] = { opcode, parent, next: null, fields, shadow: false, topLevel: false, ...extra };
    blocks[id].inputs = Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, addInput(input, id)]));
    if (rest.length > 0) blocks[id].next = addStack(rest, id);
    return id;
  }

  /** @type {(input: Input, parent: string) => unknown[]} */
  function addInput(input, parent) {
    if (typeof input === "number") return [LITERAL, [NUMBER, String(input)]];
    if (typeof input === "string") return [LITERAL, [TEXT, input]];
    if (Array.isArray(input)) return [BARE, addStack(input, parent)];
    if ("id" in input) return [COVERED, [VARIABLE, input.name, input.id], [TEXT, ""]];
    const id = addStack([input], parent);
    if (input.boolean) return [BARE, id];
    return [COVERED, id, input.menu ? addStack([input.menu], parent, { shadow: true }) : [TEXT, ""]];
  }

  scripts.forEach((script, i) => addStack(script, null, { topLevel: true, x: 50 + 900 * i, y: 50 }));
  return blocks;
}
