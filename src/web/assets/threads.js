// The findings and comments: keeping them up to date, and each under its line.

import { here, moveTo } from "./cursor.js";
import { all, around, dialog, maybe, one, parsed, showCount } from "./dom.js";
import { amongPatches, goTo, lineIn, showRead } from "./files.js";
import { allSaved, editCount } from "./saving.js";
import { getJson } from "./server.js";
import { showGate, showTicked } from "./sidebar.js";

/**
 * @typedef {object} News
 * @property {boolean} moved whether the code is no longer what the page shows
 * @property {{ id: string, html: string }[]} threads
 * @property {string} list the Comments tab
 * @property {number} pending how many notes would go into a verdict
 * @property {string[]} read
 * @property {string[]} ticked
 * @property {boolean} unpublished
 * @property {string} stamp
 */

/** By id, each with the HTML that it was made from. @type {Map<string, { element: HTMLElement, html: string }>} */
const threads = new Map();
let last = { list: "", stamp: /** @type {string | null} */ (null) };

/** @param {HTMLElement} element a comment that the server does not know yet */
export function add(element) {
  threads.set(element.dataset.id ?? "", { element, html: "" });
  placeAll();
}

/**
 * From now on the server's version may take the place of what was typed here.
 * @param {HTMLElement} element
 */
export function release(element) {
  delete element.dataset.held;
  threads.set(element.dataset.id ?? "", { element, html: "" });
}

export async function refresh() {
  await allSaved();
  const edits = editCount();
  const /** @type {News} */ news = await getJson("news");
  one("#moved").hidden = !news.moved;
  if (edits !== editCount()) return;
  update(new Map(news.threads.map(({ id, html }) => [id, html])));
  if (news.list !== last.list) {
    one("#comments").innerHTML = news.list;
    maybe("#open-findings")?.replaceChildren(
      ...all("#comments .recorded").map((it) => it.cloneNode(true)),
    );
  }
  one("#publish").hidden = !news.unpublished;
  showCount("comments", news.threads.length);
  showCount("pending", news.pending);
  showRead(news.read);
  showTicked(news.ticked);
  if (news.stamp !== last.stamp) void showGate();
  last = news;
}

/** @param {Map<string, string>} fresh */
function update(fresh) {
  for (const [id, { element }] of threads) {
    if (fresh.has(id) || "held" in element.dataset) continue;
    const line = element.contains(document.activeElement) && lineOf(element);
    element.remove();
    threads.delete(id);
    if (line) moveTo(line, { scroll: false });
  }
  for (const [id, html] of fresh) {
    const old = threads.get(id);
    const [element] =
      old?.html === html || old?.element.hasAttribute("data-held") ? [] : parsed(html);
    if (!element) continue;
    const hadFocus = old?.element.contains(document.activeElement);
    old?.element.replaceWith(element);
    threads.set(id, { element, html });
    if (hadFocus) moveTo(element, { scroll: false });
  }
  placeAll();
}

/** @param {HTMLElement} thread */
function fileOf(thread) {
  const path = thread.dataset.path ?? "";
  const viewed =
    dialog("viewer").open &&
    maybe(`#viewer .file:not([data-base])[data-path="${CSS.escape(path)}"]`);
  return viewed || amongPatches(path);
}

/** @param {HTMLElement} thread */
function lineOf(thread) {
  const { line, removed } = thread.dataset;
  const file = fileOf(thread);
  if (!file || !line || file.matches(".rendered")) return undefined;
  return maybe(`.cell[data-line="${line}"][data-removed="${removed}"]`, file) ?? lineIn(file, line);
}

/** @param {HTMLElement} thread on a range of lines, which are marked in the margin */
function markLines(thread) {
  const [first, last, file] = [
    Number(thread.dataset.first),
    Number(thread.dataset.line),
    fileOf(thread),
  ];
  if (!file || !(first < last) || thread.dataset.removed) return;
  for (const cell of all(".cell:last-child:not(.del)", file)) {
    if (first <= Number(cell.dataset.line) && Number(cell.dataset.line) <= last)
      cell.classList.add("noted");
  }
}

/** Puts each thread under its line, or else at the top of its file. */
export function placeAll() {
  const paths = new Set();
  for (const cell of all(".cell.noted")) cell.classList.remove("noted");
  for (const { element } of threads.values()) {
    paths.add(element.dataset.path);
    const row = lineOf(element)?.parentElement;
    if (row) {
      markLines(element);
      let after = /** @type {Element} */ (row);
      while (after !== element && after.nextElementSibling?.matches(".thread"))
        after = after.nextElementSibling;
      if (after !== element) after.after(element);
      continue;
    }
    const file = fileOf(element);
    const box = element.dataset.path ? file && one(".file-notes", file) : one("#general");
    if (!box) element.remove();
    else if (element.parentElement !== box) box.append(element);
  }
  for (const link of all("#tree a.has-notes"))
    link.classList.toggle("has-notes", paths.has(link.dataset.path));
  for (const path of paths) {
    if (path) maybe(`#tree a[data-path="${CSS.escape(path)}"]`)?.classList.add("has-notes");
  }
}

/** @param {string} id */
export async function show(id) {
  const { path, line } = threads.get(id)?.element.dataset ?? {};
  if (path) await goTo(path, Number(line));
  else dialog("viewer").close();
  const element = threads.get(id)?.element;
  if (element) moveTo(element, { scroll: "center" });
}

/**
 * Goes through the threads in the order of the Comments tab.
 * @param {boolean} forward
 */
export async function showNext(forward) {
  const ids = all("#comments [data-thread]").map((entry) => entry.dataset.thread ?? "");
  const at = ids.indexOf(around(here(), ".thread")?.dataset.id ?? "");
  const id = ids.at(forward ? (at + 1) % ids.length : Math.max(at, 0) - 1);
  if (id) await show(id);
}
