// What the browser tests, the benchmark and the screenshot share: repositories, the program and Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

export const BINARY = path.resolve(
  process.env.REVIEW_BRIEF_BIN ??
    path.join(import.meta.dirname, "../../target/debug/git-review-brief"),
);

/** A new folder, which is removed when the process ends. */
export function scratch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "review-brief-browser-"));
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

process.setMaxListeners(0);

/** None of the user's configuration or identity. */
export const ENVIRONMENT = { PATH: process.env.PATH, HOME: scratch(), GIT_CONFIG_NOSYSTEM: "1" };

/** Chromium from `CHROMIUM` or the path, which talks to nobody by itself. */
export function launch() {
  const onPath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((it) => path.join(it, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(fs.existsSync);
  if (!executablePath) throw new Error("Install chromium, or name a browser in CHROMIUM.");
  const flags = "gpu quic background-networking component-update sync".split(" ");
  return chromium.launch({
    executablePath,
    args: ["--no-first-run", ...flags.map((it) => `--disable-${it}`)],
  });
}

export class Repo {
  /**
   * @param {string} folder
   * @param {string} [binary]
   */
  constructor(folder, binary = BINARY) {
    this.folder = folder;
    this.binary = binary;
  }

  /**
   * An empty one, in which Grace is git's user.
   * @param {string} [binary]
   */
  static create(binary) {
    const repo = new Repo(scratch(), binary);
    repo.git("init", "--quiet", "--initial-branch=main");
    repo.git("config", "user.name", "Grace");
    repo.git("config", "user.email", "grace@example.com");
    return repo;
  }

  /**
   * @param {string} program
   * @param {string[]} args
   */
  exec(program, args) {
    return execFileSync(program, args, {
      cwd: this.folder,
      env: ENVIRONMENT,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  /** @param {string[]} args */
  git(...args) {
    return this.exec("git", args);
  }

  /**
   * A command's JSON, whatever its exit code.
   * @param {string[]} args
   */
  json(...args) {
    try {
      return JSON.parse(this.exec(this.binary, ["--json", ...args]));
    } catch (error) {
      return JSON.parse(/** @type {{ stdout: string }} */ (error).stdout);
    }
  }

  /**
   * Ada commits these files. `null` deletes one.
   * @param {Record<string, string | Buffer | null>} files
   * @param {string} message
   */
  commit(files, message) {
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(this.folder, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      if (content === null) fs.rmSync(file);
      else fs.writeFileSync(file, content);
    }
    this.git("add", "--all");
    this.git("commit", "--quiet", "--author=Ada <ada@example.com>", "--message", message);
  }

  /**
   * Runs `open` until it is stopped.
   * @param {string[]} args
   */
  async open(...args) {
    const child = spawn(this.binary, ["open", "--no-browser", ...args], {
      cwd: this.folder,
      env: ENVIRONMENT,
    });
    process.on("exit", () => child.kill());
    let errors = "";
    child.stderr.on("data", (text) => (errors += text));
    const ended = once(child, "close");
    const [address] = await Promise.race([
      once(readline.createInterface(child.stdout), "line"),
      ended,
    ]);
    if (typeof address !== "string") throw new Error(`open ended: ${errors}`);
    /** @param {NodeJS.Signals} [signal] */
    const stop = (signal) => child.kill(signal) && ended;
    return { address, pid: child.pid ?? 0, stop };
  }
}

/**
 * Waits until the page has fetched all that it does by itself.
 * @param {Page} page
 */
export async function ready(page) {
  await page.waitForSelector("body[data-ready]", { state: "attached" });
}
