// Fetching what comes near the screen: first the patches, and then their colours.

import { all, around, maybe, one, parsed } from "./dom.js";
import { about, getHtml, getJson } from "./server.js";

/** A change that is shorter, in pixels, is fetched whole, so that the browser can search it. */
const SHORT_CHANGE = 120_000;

/** The placeholders and the uncoloured rows that are near the screen. @type {Set<HTMLElement>} */
const near = new Set();
/** @type {WeakMap<HTMLElement, Promise<void>>} */
const loading = new WeakMap();

/** @type {IntersectionObserverCallback} */
function noticed(entries) {
  for (const { target, isIntersecting } of entries) {
    near[isIntersecting ? "add" : "delete"](/** @type {HTMLElement} */ (target));
  }
  void loadNear();
  void colourNear();
}

const inPage = new IntersectionObserver(noticed, { rootMargin: "1500px 0px" });
const inViewer = new IntersectionObserver(noticed, {
  rootMargin: "1500px 0px",
  root: one("#viewer"),
});

/** @param {HTMLElement} element */
function forget(element) {
  near.delete(element);
  inPage.unobserve(element);
  inViewer.unobserve(element);
}

/**
 * Gives new parts their guessed heights, and watches for them to come near.
 * @param {HTMLElement[]} parts
 */
export function watch(parts) {
  for (const element of parts.flatMap((part) => [part, ...all("[data-height]", part)])) {
    if (!element.dataset.height) continue;
    element.style.setProperty("--height", `${element.dataset.height}px`);
    if (element.matches(".lazy, .rows"))
      (around(element, "#viewer") ? inViewer : inPage).observe(element);
  }
}

/** @param {HTMLElement} element a part of a file that may be shown as the base has it */
function version(element) {
  return around(element, ".file[data-base]") ? "&base" : "";
}

/**
 * Replaces a placeholder or a gap with what it stands for.
 * @param {HTMLElement} element
 * @param {string} [how] which part of a gap
 */
export function load(element, how) {
  const replace = async () => {
    const address = element.dataset.src + (how ? `&unfold=${how}` : "") + version(element);
    const parts = parsed(await getHtml(address).finally(() => loading.delete(element)));
    forget(element);
    if (!element.isConnected) return;
    element.replaceWith(...parts);
    watch(parts);
    document.dispatchEvent(new Event("loaded"));
  };
  const done = loading.get(element) ?? replace();
  loading.set(element, done);
  return done;
}

/** @param {string} selector */
function nearest(selector) {
  const distance = (/** @type {HTMLElement} */ element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top > innerHeight ? top - innerHeight : Math.max(0, -bottom);
  };
  const found = [...near].filter((element) => element.isConnected && element.matches(selector));
  return found.toSorted((a, b) => distance(a) - distance(b)).at(0);
}

/**
 * `work` on one element at a time, the nearest first. What has been scrolled past meanwhile is skipped.
 * @param {string} selector
 * @param {(element: HTMLElement) => Promise<void>} work
 */
function inTurn(selector, work) {
  let isRunning = false;
  return async () => {
    if (isRunning) return;
    isRunning = true;
    for (let next = nearest(selector); next; next = nearest(selector)) {
      await work(next);
      forget(next);
    }
    isRunning = false;
  };
}

const loadNear = inTurn(".lazy", (placeholder) =>
  load(placeholder).catch((error) => {
    placeholder.className = "remark";
    placeholder.textContent = `This could not be shown: ${error.message}`;
  }),
);

const colourNear = inTurn(".rows", async (first) => {
  const file = around(first, ".file");
  const runs = [...near].filter((other) => other.matches(".rows") && file?.contains(other));
  runs.forEach(forget);
  const ranges = runs.map((run) => run.dataset.rows).join(",");
  const address = `${about("colours", file?.dataset.path ?? "")}&rows=${ranges}${version(first)}`;
  // Without its colours, the patch is still whole.
  const /** @type {string[][]} */ coloured = await getJson(address).catch(() => []);
  for (const [at, lines] of coloured.entries()) {
    const run = runs[at];
    if (!run) continue;
    all(".cell > code", run).forEach(
      (code, index) => (code.innerHTML = lines[index] ?? code.innerHTML),
    );
  }
});

/** Fetches all that is not folded away, unless the change is long. */
export async function loadShortChange() {
  const next = () => maybe("#files > .lazy, #files > .file:not(.closed) .source .lazy");
  for (let part = next(); part && one("#files").offsetHeight < SHORT_CHANGE; part = next()) {
    await load(part);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}
