// Giving the verdict, publishing, and the choices that change the whole page.

import { attempt, dialog, field, maybe, one, toast } from "./dom.js";
import { rememberPlace, returnToPlace } from "./files.js";
import { loadShortChange, watch } from "./lazy.js";
import { allSaved } from "./saving.js";
import { getHtml, post } from "./server.js";
import { refresh } from "./threads.js";

export async function open() {
  await allSaved();
  const form = dialog("finish");
  form.innerHTML = await getHtml("finish");
  dialog("viewer").close();
  form.showModal();
}

export function record() {
  const form = one("#finish");
  return attempt(form, async () => {
    await allSaved();
    const decision = field("[name=decision]:checked", form).value || null;
    const isTicked = (/** @type {string} */ name) => maybe(`[name=${name}]:checked`, form) !== null;
    const verdict = { decision, publish: isTicked("publish"), own_files: isTicked("own-files") };
    await post("verdict", verdict).catch((error) => {
      refresh().catch(() => {});
      throw error;
    });
    reloadAtTheTop();
  });
}

/** @param {HTMLElement} button */
export async function publish(button) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  const { warnings } = await post("publish", {}).finally(() => (button.ariaBusy = null));
  toast(["Published.", ...warnings].join(" "));
  await refresh();
}

function reloadAtTheTop() {
  scrollTo(0, 0);
  history.replaceState(null, "", location.pathname + location.search);
  location.reload();
}

export async function reload() {
  await allSaved();
  rememberPlace();
  location.reload();
}

export function isSplit() {
  return one('[data-do="split"]').ariaPressed === "true";
}

function savePreferences() {
  const theme = document.documentElement.dataset.theme;
  const dark = theme ? theme === "dark" : null;
  return post("preferences", {
    split: isSplit(),
    ignore_space: field("#ignore-space").checked,
    dark,
  });
}

/**
 * Shows the patches anew, at the same place.
 * @param {boolean} [split]
 */
export async function layOut(split = isSplit()) {
  const query = new URLSearchParams(document.body.dataset.query);
  for (const [name, isOn] of Object.entries({
    split,
    "ignore-space": field("#ignore-space").checked,
  })) {
    if (isOn) query.set(name, "1");
    else query.delete(name);
  }
  document.body.dataset.query = query.toString();
  one('[data-do="split"]').ariaPressed = String(split);
  one('[data-do="unified"]').ariaPressed = String(!split);
  const [html] = await Promise.all([getHtml("patches"), savePreferences()]);
  rememberPlace();
  one("#files").innerHTML = html;
  watch([one("#files")]);
  await returnToPlace();
  document.dispatchEvent(new Event("loaded"));
  loadShortChange().catch(() => {});
}

/** To choose the system's own theme is to follow the system again. */
export async function toggleTheme() {
  const { dataset } = document.documentElement;
  const ofSystem = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if (dataset.theme && dataset.theme !== ofSystem) delete dataset.theme;
  else dataset.theme = ofSystem === "dark" ? "light" : "dark";
  await savePreferences();
}
