// The keys. `views/page.rs` lists them for the reader.

import * as cursor from "./cursor.js";
import { all, around, dialog, field, maybe, one } from "./dom.js";
import * as files from "./files.js";
import * as finish from "./finish.js";
import * as notes from "./notes.js";
import * as sidebar from "./sidebar.js";
import * as threads from "./threads.js";

/** @param {(file: HTMLElement) => unknown} act */
const onFile = (act) => () => {
  const file = cursor.currentFile();
  return file && act(file);
};

/** @param {string} kind */
const answer = (kind) => () => {
  const finding = around(cursor.here(), ".finding");
  return finding && notes.answer(finding, kind);
};

/**
 * @param {string} tab
 * @param {string} box
 */
const typeInto = (tab, box) => () => {
  dialog("viewer").close();
  sidebar.showTab(tab);
  field(box).focus();
  field(box).select();
};

/** @type {Record<string, () => unknown>} */
const KEYS = {
  j: () => cursor.toNextLine(true),
  k: () => cursor.toNextLine(false),
  J: () => cursor.toNextLine(true, true),
  K: () => cursor.toNextLine(false, true),
  n: () => cursor.toNextEdit(true),
  p: () => cursor.toNextEdit(false),
  "]": () => cursor.toNextFile(true),
  "[": () => cursor.toNextFile(false),
  N: () => threads.showNext(true),
  P: () => threads.showNext(false),
  h: () => cursor.toSide(true),
  l: () => cursor.toSide(false),
  g: () => scrollTo(0, 0),
  f: typeInto("tree", "#filter"),
  "/": typeInto("search", "#words"),
  v: onFile(files.markAndGoOn),
  e: files.showMoreContext,
  x: onFile(files.showWhole),
  o: onFile((file) => {
    files.fold(file);
    cursor.moveTo(one(".file-head", file));
  }),
  m: onFile(files.togglePreview),
  s: () => finish.layOut(!finish.isSplit()),
  w: () => {
    field("#ignore-space").checked = !field("#ignore-space").checked;
    return finish.layOut();
  },
  a: () => maybe("#extent a:not([aria-current])")?.click(),
  b: () => sidebar.toggle(),
  t: finish.toggleTheme,
  c: notes.commentHere,
  C: () => notes.comment(null),
  r: answer("reply"),
  d: answer("resolve"),
  F: finish.open,
  "?": () => dialog("help").showModal(),
};

/**
 * What a key does, if anything.
 * @param {KeyboardEvent} event
 * @returns {(() => unknown) | undefined}
 */
export function actionOf(event) {
  const { key, target } = event;
  if (event.isComposing) return undefined;
  const isSend = key === "Enter" && (event.ctrlKey || event.metaKey);
  if (dialog("finish").open) return isSend ? finish.record : undefined;
  if (dialog("help").open) return key === "?" ? () => dialog("help").close() : undefined;
  const thread = around(around(target, ".editor"), ".thread");
  if (thread) {
    // By its place, since Alt makes other characters of the digits on some keyboards.
    const kind =
      event.altKey &&
      !event.ctrlKey &&
      all(".kinds input", thread)[Number(event.code.replace("Digit", "")) - 1];
    if (kind) return () => kind.click();
    if (isSend) return () => notes.finish(thread);
    return key === "Escape" ? () => notes.leave(thread) : undefined;
  }
  const box = around(target, "input[type=search]");
  if (box) {
    const first = async () => {
      await sidebar.searched();
      return maybe("li:not([hidden]) a", around(box, ".panel") ?? box);
    };
    if (key === "Enter") return async () => (await first())?.click();
    if (key === "ArrowDown") return async () => (await first())?.focus();
    return key === "Escape" ? () => box.blur() : undefined;
  }
  // AltGr, which some keyboards need for a bracket, counts as Ctrl and Alt.
  if (event.metaKey || (event.ctrlKey && !event.altKey)) return undefined;
  if (/^[1-9]$/.test(key))
    return event.altKey ? undefined : () => all("[data-tick]")[Number(key) - 1]?.click();
  return event.altKey && /^[a-z]$/i.test(key) ? undefined : KEYS[key];
}
