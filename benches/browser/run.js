// Times `open` beside difit, from the command to the first patch on the screen, and then on two
// very large changes. Linux only. After `npm ci` in tests/browser:
//
//   node benches/browser/run.js BINARY CLONE
//
// BINARY is a release build, and CLONE a clone of bluewave-labs/Checkmate. difit is installed from npm
// into a temporary folder, unless DIFIT names its program.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { ENVIRONMENT, Repo, launch, ready, scratch } from "../../tests/browser/rig.js";

/** @typedef {import("../../tests/browser/rig.js").Page} Page */
/** @typedef {{ address: string, pid: number, stop: () => unknown }} Server */

const COMMIT = "80ea09b86";
const DIFIT_VERSION = "2.2.7";
const RUNS = 5;

const [binary, clone] = process.argv.slice(2).map((it) => path.resolve(it));
if (!binary || !clone) throw new Error("usage: node benches/browser/run.js BINARY CLONE");
const browser = await launch();

/** @param {number[]} values */
const sorted = (values) => values.toSorted((a, b) => a - b);

/**
 * Runs in the page, and notes when a frame with a changed line has been drawn: `first` on any page,
 * and `whole` on one that is not only the first look at a very large change.
 * @param {string} changedLine
 */
function noteFirstPatch(changedLine) {
  const look = () => {
    const box = document.querySelector(changedLine)?.getBoundingClientRect();
    if (!box?.height || box.top > innerHeight) return void requestAnimationFrame(look);
    const names = document.querySelector("meta[http-equiv=refresh]")
      ? ["first"]
      : ["first", "whole"];
    setTimeout(() => {
      const now = Date.now();
      for (const name of names) sessionStorage[name] ??= now;
    });
  };
  requestAnimationFrame(look);
}

/**
 * From the start of the command until a frame with a changed line has been drawn. The browser is
 * running already, and has nothing in its cache.
 
 * @param {() => Promise<Server>} start
 * @param {string} changedLine a selector
 * @param {(page: Page, server: Server) => Promise<void>} [then]
 */
async function firstPatch(start, changedLine, then) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const page = await context.newPage();
  await page.addInitScript(noteFirstPatch, changedLine);
  const began = Date.now();
  const server = await start();
  await page.goto(server.address, { waitUntil: "commit" });
  const noted = (/** @type {string} */ name) =>
    page
      .waitForFunction((key) => Number(sessionStorage.getItem(key)), name)
      .then((it) => it.jsonValue());
  const [took, whole] = [(await noted("first")) - began, (await noted("whole")) - began];
  await then?.(page, server);
  await context.close();
  await server.stop();
  return { took, whole };
}

/**
 * The median of some runs, after one that warms the caches.
 * @param {string} name
 * @param {() => Promise<Server>} start
 * @param {string} [changedLine]
 */
async function timed(name, start, changedLine = ".cell.add, .cell.del") {
  const runs = [];
  for (let run = 0; run <= RUNS; run++) runs.push(await firstPatch(start, changedLine));
  const times = sorted(runs.slice(1).map((run) => run.took));
  const whole = sorted(runs.slice(1).map((run) => run.whole))[RUNS >> 1];
  const median = times[RUNS >> 1] ?? NaN;
  console.log(`${name}: first patch in ${median} ms (${times[0]} to ${times.at(-1)})`);
  if (whole !== median)
    console.log(`  the whole page took the place of that first look at ${whole} ms`);
  return median;
}

/**
 * Scrolls 3,600 pixels a second at each of ten places, and prints the frame times and peak memory.
 * @param {Page} page
 * @param {Server} server
 */
async function scroll(page, { pid }) {
  await ready(page);
  const frames = await page.evaluate(async () => {
    const times = [];
    for (let place = 0; place < 10; place++) {
      scrollTo(0, (document.documentElement.scrollHeight * place) / 10);
      await new Promise((resolve) => setTimeout(resolve, 500));
      let last = await new Promise(requestAnimationFrame);
      for (let frame = 0; frame < 90; frame++) {
        scrollBy(0, 60);
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
      }
    }
    return times;
  });
  const at = (/** @type {number} */ share) =>
    sorted(frames)[Math.ceil(share * frames.length) - 1]?.toFixed(0);
  const peak = Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  console.log(
    `  scrolling: median frame ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, worst ${at(1)} ms`,
  );
  console.log(`  peak memory of the program: ${Math.round((peak * 1024) / 1e6)} MB`);
}

function installDifit() {
  const folder = scratch();
  const flags = ["--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", folder];
  execFileSync("npm", ["install", ...flags, `difit@${DIFIT_VERSION}`]);
  return path.join(folder, "node_modules/.bin/difit");
}

/**
 * Without a terminal difit reads a patch from its input, so `script` gives it one.
 * @param {string} program
 * @returns {Promise<Server>}
 */
async function startDifit(program) {
  const command = `exec "$DIFIT" ${COMMIT} ${COMMIT}^ --no-open --host 127.0.0.1`;
  const env = { ...ENVIRONMENT, DIFIT: program };
  const child = spawn("script", ["-qfec", command, "/dev/null"], { cwd: clone, env });
  const ended = once(child, "close");
  for await (const line of readline.createInterface(child.stdout)) {
    const address = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
    if (!address) continue;
    child.stdout.resume();
    return { address, pid: child.pid ?? 0, stop: () => child.kill() && ended };
  }
  throw new Error("difit printed no address");
}

/**
 * Code in one of five languages. From one version to the next, every tenth line changes.
 * @param {number} file
 * @param {number} lines
 * @param {number} version
 * @returns {[string, string]}
 */
function source(file, lines, version) {
  /** @type {[string, (name: string, value: number) => string][]} */
  const languages = [
    [
      "ts",
      (name, value) =>
        `export const ${name} = (cart: Cart): number => total(cart, "eur") * ${value};`,
    ],
    ["py", (name, value) => `def ${name}(cart): return total(cart, "eur") * ${value}`],
    ["rs", (name, value) => `pub fn ${name}(cart: &Cart) -> u64 { total(cart, "eur") * ${value} }`],
    ["go", (name, value) => `func ${name}(cart Cart) int { return total(cart, "eur") * ${value} }`],
    ["js", (name, value) => `function ${name}(cart) { return total(cart, "eur") * ${value}; }`],
  ];
  const [ending, line] = languages[file % languages.length] ?? ["txt", String];
  const text = Array.from({ length: lines }, (_, at) =>
    line(`price_${file}_${at}`, at % 10 === 3 ? version : at),
  );
  return [`src/part${Math.floor(file / 25)}/prices${file}.${ending}`, `${text.join("\n")}\n`];
}

/**
 * A repository whose branch changes every one of its files.
 * @param {number} files
 * @param {number} lines
 */
function largeChange(files, lines) {
  const repo = Repo.create(binary);
  repo.git("config", "gc.auto", "0");
  const version = (/** @type {number} */ number) =>
    Object.fromEntries(Array.from({ length: files }, (_, file) => source(file, lines, number)));
  repo.commit(version(1), "Start");
  repo.git("switch", "--quiet", "--create", "large");
  repo.commit(version(2), "Change it all");
  repo.git("gc", "--quiet");
  return repo;
}

console.log(
  `${os.cpus().length} cores of ${os.cpus()[0]?.model}; Chromium ${browser.version()}; median of ${RUNS}`,
);
const difit = process.env.DIFIT ?? installDifit();
const theirs = await timed("difit, 78 files", () => startDifit(difit), "[class*=bg-diff-]");
const open = () => new Repo(clone, binary).open("--head", COMMIT, "--since", `${COMMIT}^`);
const ours = await timed("open, 78 files", open);
console.log(`  that is ${(ours / theirs).toFixed(2)} of difit's time`);
await firstPatch(open, ".cell", scroll);

for (const [name, repo] of Object.entries({
  "5,000 files of 30 lines": largeChange(5000, 30),
  "one file of 50,000 lines": largeChange(1, 50_000),
})) {
  const time = await timed(`open, ${name}`, () => repo.open());
  console.log(`  that is ${(time / ours).toFixed(2)} times that of the 78 files`);
  await firstPatch(() => repo.open(), ".cell", scroll);
}
await browser.close();
