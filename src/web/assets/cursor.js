// The place that the keys act on: a line, a comment or a file's header. It has the focus, so a screen
// reader reads it out.

import { all, around, maybe, one, stage } from "./dom.js";
import { load } from "./lazy.js";

const OUT_OF_SIGHT =
  ".closed > .file-body, .rendered .source, .preview, .cell > *, .thread > *, .card";
const STOPS = ".cell, .thread, .file-head";

/** The page's bar and a file's header cover this many pixels. */
const COVERED = 90;

/** @type {HTMLElement | null} */
let cursor = null;
/** The line at which a selection starts. @type {HTMLElement | null} */
let start = null;
let isOnLeft = false;

/**
 * @param {HTMLElement} element
 * @param {{ scroll?: ScrollLogicalPosition | false, extend?: boolean }} [how]
 */
export function moveTo(element, { scroll = "nearest", extend = false } = {}) {
  const isSameFile = around(element, ".file") === around(cursor, ".file");
  start = extend && isSameFile && cursor?.matches(".cell") ? (start ?? cursor) : null;
  cursor?.classList.remove("cursor");
  cursor = element;
  element.classList.add("cursor");
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  // A header sticks to the top, so it is its file that has to be brought there.
  const isHead = element.matches(".file-head");
  if (scroll && isHead && (scroll === "start" || !isOnScreen(element)))
    element.parentElement?.scrollIntoView();
  else if (scroll && !isHead) element.scrollIntoView({ block: scroll });
  for (const cell of all(".cell.selected")) cell.classList.remove("selected");
  if (start) for (const cell of selection()) cell.classList.add("selected");
}

/** @param {HTMLElement} element */
export function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return stage().contains(element) && bottom > COVERED / 2 && top < innerHeight;
}

/** What is at the top of the screen, below the bars. */
export function atTheTop() {
  const { right } = stage().getBoundingClientRect();
  for (let y = COVERED + 8; y < innerHeight; y += 30) {
    const element = document.elementFromPoint(right - 60, y);
    const file = around(element, ".file");
    if (file) return around(element, `${STOPS}, .gap`) ?? one(".file-head", file);
  }
  return null;
}

/** The cursor, unless the reader has scrolled away from it. */
export function here() {
  const focused = around(document.activeElement, STOPS) ?? cursor;
  return focused && isOnScreen(focused) ? focused : null;
}

export function currentFile() {
  return around(here() ?? atTheTop(), ".file");
}

/** The selected lines, from the top. */
export function selection() {
  const [from, to] = [start ?? cursor, cursor];
  if (!from?.matches(".cell") || !to?.matches(".cell")) return [];
  const cells = all(".cell", around(to, ".file") ?? to);
  const [a, b] = [cells.indexOf(from), cells.indexOf(to)];
  const isOnItsSide = (/** @type {HTMLElement} */ cell) => !cell.nextSibling === !from.nextSibling;
  return cells
    .slice(Math.min(a, b), Math.max(a, b) + 1)
    .filter((cell) => cell.dataset.line && isOnItsSide(cell));
}

/**
 * The next element that is `wanted`, fetching what lies on the way.
 * @param {HTMLElement} from
 * @param {boolean} forward
 * @param {(element: HTMLElement) => boolean} wanted
 * @param {string} [skipped]
 * @returns {Promise<HTMLElement | null>}
 */
export async function seek(from, forward, wanted, skipped = OUT_OF_SIGHT) {
  const walker = document.createTreeWalker(stage(), NodeFilter.SHOW_ELEMENT, (node) => {
    const element = /** @type {HTMLElement} */ (node);
    if (element.matches(skipped)) return NodeFilter.FILTER_REJECT;
    return element.matches(".lazy") || wanted(element)
      ? NodeFilter.FILTER_ACCEPT
      : NodeFilter.FILTER_SKIP;
  });
  walker.currentNode = from;
  const found = /** @type {HTMLElement | null} */ (
    forward ? walker.nextNode() : walker.previousNode()
  );
  if (!found?.matches(".lazy")) return found;
  await load(found);
  return seek(from, forward, wanted, skipped);
}

/**
 * Whether the cursor would take this one of its row's lines.
 * @param {HTMLElement} element
 */
function isStop(element) {
  if (!element.matches(".cell:not(.blank)")) return false;
  const other = isOnLeft ? element.previousElementSibling : element.nextElementSibling;
  return !other || other.matches(".blank");
}

/** @param {HTMLElement} element */
function startsAnEdit(element) {
  const row = element.parentElement;
  if (!row || !isStop(element) || !maybe(".add, .del", row)) return false;
  let above =
    row.previousElementSibling ?? row.parentElement?.previousElementSibling?.lastElementChild;
  while (above?.matches(".thread")) above = above.previousElementSibling;
  return !above || !maybe(".add, .del", above);
}

/**
 * @param {boolean} forward
 * @param {boolean} [extend]
 */
export async function toNextLine(forward, extend = false) {
  const from = here();
  const wanted = (/** @type {HTMLElement} */ it) =>
    isStop(it)
      ? it.parentElement !== from?.parentElement
      : !extend && it.matches(".thread, .file-head");
  const top = atTheTop();
  const next =
    !from && top?.matches(STOPS) ? top : await seek(from ?? top ?? stage(), forward, wanted);
  if (next) moveTo(next, { extend });
}

/** @param {boolean} forward */
export async function toNextEdit(forward) {
  const from = here() ?? atTheTop() ?? stage();
  const next = await seek(
    from,
    forward,
    (it) => startsAnEdit(it) && it.parentElement !== from.parentElement,
  );
  if (next) moveTo(next, { scroll: "center" });
}

/**
 * @param {boolean} forward
 * @param {string} [which]
 */
export async function toNextFile(forward, which = ".file") {
  const file = currentFile();
  // With the assignment still in sight, the first file is the next one.
  const isAhead = file && !here() && file.getBoundingClientRect().top > COVERED;
  const isWanted = (/** @type {HTMLElement} */ it) => it.matches(which);
  const next = isAhead ? file : await seek(file ?? stage(), forward, isWanted, ".file > *, .card");
  if (next) moveTo(one(".file-head", next), { scroll: "start" });
  return next;
}

/** @param {boolean} left */
export function toSide(left) {
  isOnLeft = left;
  const other = left ? cursor?.previousElementSibling : cursor?.nextElementSibling;
  if (other instanceof HTMLElement && other.matches(".cell:not(.blank)")) moveTo(other);
}

/**
 * A click puts the cursor on a line. A click or a drag on the numbers selects, and calls `selected`.
 * @param {() => void} selected
 */
export function followPointer(selected) {
  let isDragging = false;
  document.addEventListener("mousedown", (event) => {
    const cell = around(event.target, ".cell:not(.blank)");
    if (!cell || event.button !== 0) return;
    isDragging = around(event.target, ".no") !== null;
    if (isDragging) event.preventDefault();
    isOnLeft = cell.nextElementSibling !== null;
    moveTo(cell, { scroll: false, extend: isDragging && event.shiftKey });
  });
  document.addEventListener("mouseover", (event) => {
    const cell = isDragging && around(event.target, ".cell:not(.blank)");
    const isAnother = cell && cell !== cursor && around(cell, ".file") === around(cursor, ".file");
    if (isAnother) moveTo(cell, { scroll: false, extend: true });
  });
  document.addEventListener("mouseup", () => {
    if (isDragging) selected();
    isDragging = false;
  });
}
