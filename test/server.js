// Starts real duovar processes for the JavaScript tests.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** The checkout's folder. */
export const root = fileURLToPath(new URL("..", import.meta.url));

let built = process.env.DUOVAR_BINARY;

/** The path of the duovar command. Go links it again only if the source has changed. */
export function binary() {
  if (!built) {
    const path = join(root, ".tools", "duovar-under-test");
    execFileSync("go", ["build", "-buildvcs=false", "-o", path, "./cmd/duovar"], { cwd: root, stdio: "inherit" });
    built = path;
  }
  return built;
}

/**
 * Runs `duovar serve` on loopback with a temporary data folder. `settings` is the text of a settings file.
 * The result has the addresses `http`, `ws` and `nats`, and the folder `data`. Call `stop()` when done.
 */
export async function startServer({ settings, args = [] } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "duovar-test-"));
  const flags = ["--data", join(folder, "data"), "--nats-listen", "127.0.0.1:0", "--json", ...args];
  if (settings) {
    await writeFile(join(folder, "settings.yaml"), settings);
    flags.push("--config", join(folder, "settings.yaml"));
  }
  let child, exited;
  const abandon = () => child?.kill("SIGKILL");
  process.on("exit", abandon);

  const server = {
    /** Starts the process; after `kill()`, on the same address and data. */
    async start() {
      const listen = server.http ? new URL(server.http).host : "127.0.0.1:0";
      child = spawn(binary(), ["serve", "--listen", listen, ...flags], { stdio: ["ignore", "pipe", "pipe"] });
      exited = once(child, "close");
      child.stderr.on("data", (text) => (server.log += text));
      const stuck = setTimeout(abandon, 60_000);
      const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited.then(() => [])]);
      clearTimeout(stuck);
      if (!line) throw new Error(`duovar serve did not start:\n${server.log}`);
      Object.assign(server, JSON.parse(line));
    },
    async kill(signal = "SIGKILL") {
      child.kill(signal);
      await exited;
    },
    async stop() {
      await server.kill();
      process.off("exit", abandon);
      await rm(folder, { recursive: true });
    },
    log: "",
  };
  await server.start();
  return server;
}
