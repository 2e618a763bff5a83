// `node clients/scratch/build.js` writes tug-of-war.sb3. The same source always gives the same bytes.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { strToU8, zipSync } from "fflate";
import { backdrops, knot } from "./art.js";
import { encode } from "./blocks.js";
import { knotScripts, stageScripts, variables } from "./project.js";

export const sb3 = new URL("tug-of-war.sb3", import.meta.url);

/** Returns the bytes of the project. */
export function build() {
  /** @type {Record<string, Uint8Array>} */
  const assets = {};

  /** @param {typeof knot} picture */
  function costume({ name, svg, width, height }) {
    const assetId = createHash("md5").update(svg).digest("hex");
    const md5ext = `${assetId}.svg`;
    assets[md5ext] = strToU8(svg);
    return { name, assetId, md5ext, dataFormat: "svg", rotationCenterX: width / 2, rotationCenterY: height / 2 };
  }

  const target = { variables: {}, lists: {}, broadcasts: {}, comments: {}, sounds: [], currentCostume: 0, volume: 100 };
  const stage = {
    ...target,
    isStage: true,
    name: "Stage",
    layerOrder: 0,
    variables: Object.fromEntries(variables.map(({ id, name }) => [id, name.startsWith("☁") ? [name, 0, true] : [name, 0]])),
    blocks: encode(stageScripts),
    costumes: backdrops.map(costume),
  };
  const sprite = {
    ...target,
    isStage: false,
    name: "Knot",
    layerOrder: 1,
    blocks: encode(knotScripts),
    costumes: [costume(knot)],
    visible: true,
    x: 0,
    y: -50,
    size: 100,
    direction: 90,
    draggable: false,
    rotationStyle: "all around",
  };
  const project = { targets: [stage, sprite], monitors: [], extensions: [], meta: { semver: "3.0.0", vm: "0.2.0", agent: "" } };
  // A zip holds local time, so this date is the same in every time zone.
  return zipSync({ "project.json": strToU8(JSON.stringify(project)), ...assets }, { level: 0, mtime: new Date(2020, 0, 1) });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(sb3, build());
