// Going to a file, unfolding it, and marking it as read.

import { atTheTop, here, moveTo, seek, toNextFile } from "./cursor.js";
import { all, around, dialog, field, maybe, one, parsed, stage } from "./dom.js";
import { load, watch } from "./lazy.js";
import { noteEdit } from "./saving.js";
import { about, getHtml, post } from "./server.js";

/** The paths that are marked as read. @type {Set<string>} */
let read = new Set();

/** @param {string} path */
export function amongPatches(path) {
  return maybe(`#files > .file[data-path="${CSS.escape(path)}"]`);
}

/** @param {string} path */
async function fetched(path) {
  const group = maybe(`#files > [data-paths~="${CSS.escape(path)}"]`);
  if (group) await load(group);
  return amongPatches(path);
}

/**
 * @param {HTMLElement} file
 * @param {number | string} line
 */
export function lineIn(file, line) {
  const cells = all(`.cell[data-line="${line}"]`, file);
  return cells.findLast((cell) => !cell.dataset.removed) ?? cells.at(0);
}

/**
 * Fetches and unfolds until the line is there.
 * @param {HTMLElement} file
 * @param {number} line
 */
async function revealed(file, line) {
  const mayHoldIt = (/** @type {HTMLElement} */ part) => {
    const [first = 0, last = Infinity] = part.dataset.lines?.split("-").map(Number) ?? [];
    return first <= line && line <= last;
  };
  for (;;) {
    const part = !lineIn(file, line) && all(".source [data-src]", file).find(mayHoldIt);
    if (!part) return lineIn(file, line);
    await load(part, part.matches(".gap") ? "all" : undefined);
  }
}

/**
 * Shows a file: among the patches if it is one of them, and else in the viewer.
 * @param {string} path
 * @param {number} [line]
 * @param {boolean} [atBase]
 */
export async function goTo(path, line, atBase = false) {
  const viewer = dialog("viewer");
  let file = atBase ? null : await fetched(path);
  if (file) {
    viewer.close();
    fold(file, false);
  } else {
    viewer.replaceChildren(...parsed(await getHtml(about("file", path) + (atBase ? "&base" : ""))));
    if (!viewer.open) viewer.showModal();
    viewer.scrollTop = 0;
    file = one(".file", viewer);
    watch([file]);
  }
  if (line) file.classList.remove("rendered");
  const cell = line ? await revealed(file, line) : undefined;
  document.dispatchEvent(new Event("loaded"));
  moveTo(cell ?? one(".file-head", file), { scroll: cell ? "center" : "start" });
}

/**
 * @param {HTMLElement} file
 * @param {boolean} [closed]
 */
export function fold(file, closed = !file.matches(".closed")) {
  const twist = maybe(".twist", file);
  if (!twist) return;
  const isScrolledInto = file.getBoundingClientRect().top < 0;
  file.classList.toggle("closed", closed);
  twist.ariaExpanded = String(!closed);
  if (closed && isScrolledInto) file.scrollIntoView();
}

/** @param {HTMLElement} file */
export function togglePreview(file) {
  if (!maybe(".preview", file)) return;
  file.classList.toggle("rendered");
  fold(file, false);
  document.dispatchEvent(new Event("loaded"));
}

/** @param {HTMLElement} file */
export async function showWhole(file) {
  fold(file, false);
  file.classList.remove("rendered");
  const address = `${about("rows", file.dataset.path ?? "")}`;
  const top = atTheTop();
  const line = file.contains(top) ? Number(top?.dataset.line) : 0;
  const whole = document.createElement("div");
  whole.dataset.src = address;
  // The patch stays until the whole file has taken its place.
  const source = one(".source", file);
  const old = [...source.children];
  source.append(whole);
  await load(whole, "all");
  old.forEach((part) => part.remove());
  document.dispatchEvent(new Event("loaded"));
  if (line) (await revealed(file, line))?.scrollIntoView();
}

/** Unfolds some lines above and below the hunk that the cursor is in. */
export async function showMoreContext() {
  const from = here() ?? atTheTop() ?? stage();
  for (const forward of [true, false]) {
    const gap = await seek(from, forward, (it) =>
      it.matches(".gap, .remark[data-src], .file-head"),
    );
    if (!gap?.dataset.src || around(gap, ".file") !== around(from, ".file")) continue;
    await load(
      gap,
      gap.matches(".repeat")
        ? "all"
        : gap.matches(".gap")
          ? forward
            ? "top"
            : "bottom"
          : undefined,
    );
  }
  if (from.isConnected) from.scrollIntoView({ block: "nearest" });
}

/**
 * @param {HTMLElement} file
 * @param {boolean} isRead
 */
export async function markRead(file, isRead) {
  const key = file.dataset.path ?? "";
  noteEdit();
  read[isRead ? "add" : "delete"](key);
  showRead(read);
  fold(file, isRead);
  await post("read", { key, on: isRead });
}

/** @param {HTMLElement} file */
export async function markAndGoOn(file) {
  if (!maybe("[data-read]", file)) return;
  const isRead = !field("[data-read]", file).checked;
  moveTo(one(".file-head", file), { scroll: false });
  const marked = markRead(file, isRead);
  if (isRead && !(await toNextFile(true, ".file:not(.closed)")))
    one(".end").scrollIntoView({ block: "nearest" });
  await marked;
}

/** @param {Iterable<string>} [paths] */
export function showRead(paths = read) {
  const now = new Set(paths);
  read = now;
  for (const box of all("[data-read]")) {
    /** @type {HTMLInputElement} */ (box).checked = now.has(
      around(box, ".file")?.dataset.path ?? "",
    );
  }
  for (const link of all("#tree a"))
    link.classList.toggle("is-read", now.has(link.dataset.path ?? ""));
  one("#progress").setAttribute("value", `${now.size}`);
  one("#read-count").textContent = `${now.size}`;
}

/** Notes the place at the top of the screen, for a reload. */
export function rememberPlace() {
  if (dialog("viewer").open) return;
  const top = atTheTop();
  const isAmongPatches = one("#files").getBoundingClientRect().top < 60;
  const place = { path: around(top, ".file")?.dataset.path, line: Number(top?.dataset.line) };
  history.replaceState(isAmongPatches ? place : null, "");
}

export async function returnToPlace() {
  history.scrollRestoration = "manual";
  const /** @type {{ path?: string, line?: number }} */ { path, line } = history.state ?? {};
  const file = path && (await fetched(path));
  if (!file) return;
  const cell = line && !file.matches(".closed") ? await revealed(file, line) : undefined;
  (cell ?? file).scrollIntoView();
}
