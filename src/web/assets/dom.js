// Small helpers over the document.

/**
 * The element that has to be there.
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export function one(selector, within = document) {
  const element = maybe(selector, within);
  if (!element) throw new Error(`The page has no ${selector}.`);
  return element;
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement | null}
 */
export function maybe(selector, within = document) {
  return within.querySelector(selector);
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * The nearest element at or above `target` that matches.
 * @param {EventTarget | null | undefined} target
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(target, selector) {
  return target instanceof Element ? target.closest(selector) : null;
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export function field(selector, within = document) {
  return /** @type {HTMLInputElement} */ (one(selector, within));
}

/** @param {string} id */
export function dialog(id) {
  return /** @type {HTMLDialogElement} */ (one(`#${id}`));
}

/** @param {string} html from the server, which has escaped all in it */
export function parsed(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return /** @type {HTMLElement[]} */ ([...template.content.children]);
}

/**
 * Shows a number beside a tab or a button, unless it is 0.
 * @param {string} name
 * @param {number} number
 */
export function showCount(name, number) {
  for (const count of all(`[data-count="${name}"]`)) count.textContent = number ? `${number}` : "";
}

/** Where the reader is: in the file viewer, or else among the patches. */
export function stage() {
  return dialog("viewer").open ? one("#viewer") : one("main");
}

let toastTimer = 0;

/** @param {unknown} what a message or an error */
export function toast(what) {
  const box = one("#toast");
  box.textContent = what instanceof Error ? what.message : String(what);
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 3000 + 40 * box.textContent.length);
}

/**
 * Runs a step that is meant for `box`, and shows in it why the step failed.
 * @param {HTMLElement} box holds a `.refusal`
 * @param {() => Promise<unknown>} step
 */
export async function attempt(box, step) {
  if (box.ariaBusy === "true") return;
  const refusal = one(".refusal", box);
  [box.ariaBusy, refusal.hidden] = ["true", true];
  try {
    await step();
  } catch (error) {
    refusal.textContent = error instanceof Error ? error.message : String(error);
    refusal.hidden = false;
  } finally {
    box.ariaBusy = null;
  }
}
