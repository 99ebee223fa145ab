// Every word goes to the server as it is typed.

import { field, maybe } from "./dom.js";
import { Stopped, post } from "./server.js";

const TAB = crypto.randomUUID();
const RETRY_AFTER = 2000;

/**
 * Where a new comment is made.
 * @typedef {{ path: string, first?: number, last?: number, quote: string, removed_line?: number }} Place
 */

/** @type {WeakMap<HTMLElement, Place>} */
export const places = new WeakMap();
/** The text that each note last had on the server. @type {WeakMap<HTMLElement, string>} */
const saved = new WeakMap();
/** The notes that have changed since, each with the number of its last edit. @type {Map<HTMLElement, number>} */
const unsaved = new Map();
/** @type {Promise<void> | null} */
let saving = null;
let edits = 0;
let hasFailed = false;

/** How many edits this tab has made. News that was asked for before the last one is out of date. */
export function editCount() {
  return edits;
}

export function noteEdit() {
  return ++edits;
}

/** @param {HTMLElement} note has the id, the kind and a textarea */
export function save(note) {
  unsaved.set(note, noteEdit());
  say(note, "");
  allSaved().catch(() => {});
}

/** Fails if something could not be saved. That is tried again by itself. */
export function allSaved() {
  saving ??= saveAll().finally(() => (saving = null));
  return saving.then(
    /** @returns {Promise<void> | void} */ () => (unsaved.size ? allSaved() : undefined),
  );
}

async function saveAll() {
  for (const [note, edit] of unsaved) {
    const box = field("textarea", note);
    const text = box.value;
    try {
      const { theirs } = await post("note", typed(note));
      hasFailed = false;
      saved.set(note, (theirs ?? "") + text);
      if (theirs) box.setRangeText(theirs, 0, 0, "preserve");
    } catch (error) {
      hasFailed = true;
      say(
        note,
        error instanceof Stopped
          ? "Not saved"
          : `Not saved: ${error instanceof Error ? error.message : error}`,
      );
      setTimeout(() => allSaved().catch(() => {}), RETRY_AFTER);
      throw error;
    }
    if (unsaved.get(note) === edit) {
      unsaved.delete(note);
      say(note, text ? "Saved" : "");
    }
  }
}

/** @param {HTMLElement} note */
function typed(note) {
  const box = field("textarea", note);
  const { id, kind } = note.dataset;
  const was = saved.get(note) ?? box.defaultValue;
  return { id, kind, text: box.value, was, by: [TAB, edits], on: places.get(note) };
}

/**
 * @param {HTMLElement} note
 * @param {string} words
 */
function say(note, words) {
  const label = maybe(".saved", note);
  if (!label) return;
  label.textContent = words;
  label.classList.toggle("minus", words.startsWith("Not"));
}

addEventListener("pagehide", () => {
  for (const note of unsaved.keys()) post("note", typed(note), true).catch(() => {});
});

addEventListener("beforeunload", (event) => {
  if (hasFailed && unsaved.size) event.preventDefault();
});
