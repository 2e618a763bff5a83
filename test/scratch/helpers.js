// Real Scratch clients. Both default to a public host, so each is given the test's own server.
import { readFile } from "node:fs/promises";
import Mist from "@turbowarp/mist";
import packager from "@turbowarp/packager";
import { sb3 } from "../../clients/scratch/build.js";

export function bot(t, server, projectId) {
  const cloud = new Mist({ cloudHost: server.ws, projectId, userAgent: "duovar tests" });
  t.after(() => cloud.close());
  return cloud;
}

/** Packages the shipped project as users do, and returns the page. */
export async function packaged(server, projectId) {
  const job = new packager.Packager();
  job.project = await packager.loadProject(await readFile(sb3));
  Object.assign(job.options, { target: "html", autoplay: true, projectId });
  Object.assign(job.options.cloudVariables, { mode: "ws", cloudHost: server.ws });
  return Buffer.from((await job.package()).data);
}
