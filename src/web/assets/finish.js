// Giving the verdict, publishing, and the choices after which the page is loaded anew.

import { attempt, dialog, field, maybe, one, toast } from "./dom.js";
import { rememberPlace } from "./files.js";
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
    const decision = field("[name=decision]:checked", form).value;
    const isTicked = (/** @type {string} */ name) => maybe(`[name=${name}]:checked`, form) !== null;
    await post("verdict", {
      decision,
      publish: isTicked("publish"),
      own_files: isTicked("own-files"),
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

/** @param {boolean} [split] */
function savePreferences(split = isSplit()) {
  const theme = document.documentElement.dataset.theme;
  const dark = theme ? theme === "dark" : null;
  return post("preferences", { split, ignore_space: field("#ignore-space").checked, dark });
}

/** @param {boolean} [split] */
export async function layOut(split) {
  await savePreferences(split);
  await reload();
}

/** To choose the system's own theme is to follow the system again. */
export async function toggleTheme() {
  const { dataset } = document.documentElement;
  const ofSystem = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if (dataset.theme && dataset.theme !== ofSystem) delete dataset.theme;
  else dataset.theme = ofSystem === "dark" ? "light" : "dark";
  await savePreferences();
}
