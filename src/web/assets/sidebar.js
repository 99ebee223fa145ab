// The sidebar, and the other parts that are fetched after the first patch.

import { currentFile } from "./cursor.js";
import { all, field, maybe, one, showCount } from "./dom.js";
import { watch } from "./lazy.js";
import { noteEdit } from "./saving.js";
import { getHtml, post } from "./server.js";

/** In such a window the sidebar lies over the patches, and is hidden at first. */
const narrow = matchMedia("(max-width: 1000px)");

/** @param {boolean} [isShown] */
export function toggle(isShown) {
  document.body.classList.toggle(
    "sidebar-toggled",
    isShown === undefined ? undefined : isShown === narrow.matches,
  );
}

export function getOutOfTheWay() {
  if (narrow.matches) toggle(false);
}

/** @param {string} name */
export function showTab(name) {
  toggle(true);
  for (const tab of all("[role=tab]")) {
    const isIt = tab.id === `tab-${name}`;
    tab.ariaSelected = String(isIt);
    one(`#${tab.getAttribute("aria-controls")}`).hidden = !isIt;
  }
}

/**
 * @param {string} selector
 * @param {string} address
 */
async function fill(selector, address) {
  const box = one(selector);
  try {
    box.innerHTML = await getHtml(address);
  } catch (error) {
    box.textContent = error instanceof Error ? error.message : "";
  }
  return box;
}

export async function showTree() {
  watch([await fill("#tree", "tree")]);
  filter();
  markCurrent();
}

export async function showContext() {
  const context = await fill("#context", "context");
  showCount("context", all("a", context).length);
  one("#related").replaceChildren(...all(".related", context).map((it) => it.cloneNode(true)));
}

export async function showGate() {
  const badge = maybe(".badge", await fill("#gate", "gate"));
  if (badge) one("#state").replaceChildren(badge.cloneNode(true));
  one("#state").hidden = !badge;
}

export function filter() {
  const words = field("#filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length && !maybe("#tree li[hidden]")) return;
  for (const row of all("#tree li")) {
    const title = one("a", row).title.toLowerCase();
    row.hidden = !words.every((word) => title.includes(word));
  }
  for (const group of all("#tree .folder, #tree .role"))
    group.hidden = !maybe("li:not([hidden])", group);
  one("#no-match").hidden = maybe("#tree li:not([hidden])") !== null;
}

let searching = Promise.resolve();

/** One search runs at a time, and only its results for all that was typed are shown. */
export function search() {
  if (!one("#search").ariaBusy) searching = searchUntilTypingStops();
  return searching;
}

/** Waits until the results are those of what is typed. */
export function searched() {
  return searching.catch(() => {});
}

async function searchUntilTypingStops() {
  const [box, results] = [field("#words"), one("#search")];
  results.ariaBusy = "true";
  try {
    for (let words = null; words !== box.value;) {
      words = box.value;
      await new Promise((resolve) => setTimeout(resolve, 120));
      const html =
        words === box.value ? await getHtml(`search?words=${encodeURIComponent(words)}`) : "";
      if (words === box.value) results.innerHTML = html;
    }
  } finally {
    results.ariaBusy = null;
  }
}

/** Marks in the tree the file that is being read. */
export function markCurrent() {
  const path = currentFile()?.dataset.path;
  const [old, link] = [
    maybe("#tree [aria-current]"),
    maybe(`#tree a[data-path="${CSS.escape(path ?? "")}"]`),
  ];
  if (!link || link === old) return;
  old?.removeAttribute("aria-current");
  link.ariaCurrent = "true";
  const tree = one("#tree");
  const [box, at] = [tree.getBoundingClientRect(), link.getBoundingClientRect()];
  if (at.height && (at.top < box.top || at.bottom > box.bottom))
    tree.scrollTop += at.top - box.top - box.height / 3;
}

/** @param {string[]} [digests] */
export function showTicked(digests) {
  const boxes = /** @type {HTMLInputElement[]} */ (all("[data-tick]"));
  if (digests) for (const box of boxes) box.checked = digests.includes(box.dataset.tick ?? "");
  maybe("#ticked-count")?.replaceChildren(`${boxes.filter((box) => box.checked).length}`);
}

/** @param {HTMLInputElement} box */
export async function tick(box) {
  noteEdit();
  showTicked();
  await post("tick", { key: box.dataset.tick, on: box.checked });
}
