import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./server.js";

/**
 * Finds the program that an environment variable names, or else one of `names` in .tools or on PATH.
 * If there is none, `skip` says so for the tests that need it; in CI that is a failure.
 */
export function findProgram(variable, ...names) {
  const folders = [join(root, ".tools"), ...process.env.PATH.split(delimiter)];
  const path = process.env[variable] ?? names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (path) return { path, skip: false };
  const skip = `TESTS SKIPPED: they need ${names[0]}. Put it on PATH, or set ${variable} to its path.`;
  if (process.env.CI) throw new Error(skip);
  console.error(`\n*** ${skip} ***\n`);
  return { skip };
}
