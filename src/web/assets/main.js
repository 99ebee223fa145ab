// Starts the page, and connects each button and key to what it does.

import { followPointer } from "./cursor.js";
import { all, around, dialog, maybe, one, toast } from "./dom.js";
import * as files from "./files.js";
import * as finish from "./finish.js";
import { actionOf } from "./keys.js";
import { load, loadShortChange, watch } from "./lazy.js";
import * as notes from "./notes.js";
import { Stopped } from "./server.js";
import * as sidebar from "./sidebar.js";
import * as threads from "./threads.js";

const NEWS_EVERY = 4000;

/**
 * @param {string} selector
 * @param {(holder: HTMLElement, button: HTMLElement) => unknown} act
 */
const on = (selector, act) => (/** @type {HTMLElement} */ button) => {
  const holder = around(button, selector);
  return holder && act(holder, button);
};

/** By a button's `data-do`. @type {Record<string, (button: HTMLElement) => unknown>} */
const BUTTONS = {
  fold: on(".file", (file) => files.fold(file)),
  whole: on(".file", files.showWhole),
  render: on(".file", files.togglePreview),
  unfold: on("[data-src]", (gap, button) => load(gap, button.dataset.how)),
  "comment-on-file": on(".file", (file) => notes.comment(file)),
  "comment-on-change": () => notes.comment(null),
  edit: on(".thread", notes.edit),
  done: on(".thread", notes.finish),
  discard: on(".thread", notes.discard),
  undo: on(".thread", notes.discard),
  answer: on(".thread", (finding, button) => notes.answer(finding, button.dataset.kind ?? "")),
  "show-thread": (button) => {
    dialog("finish").close();
    sidebar.getOutOfTheWay();
    return threads.show(button.dataset.thread ?? "");
  },
  "show-earlier": () => {
    sidebar.getOutOfTheWay();
    one("#earlier").setAttribute("open", "");
    one("#earlier").scrollIntoView();
  },
  tab: (button) => {
    sidebar.showTab(button.id.replace("tab-", ""));
    maybe(".panel:not([hidden]) #words")?.focus();
  },
  sidebar: () => sidebar.toggle(),
  unclamp: (button) => {
    button.previousElementSibling?.classList.remove("clamp", "cut");
    button.remove();
  },
  unified: () => finish.layOut(false),
  split: () => finish.layOut(true),
  theme: finish.toggleTheme,
  reload: finish.reload,
  finish: finish.open,
  record: finish.record,
  publish: finish.publish,
  help: () => dialog("help").showModal(),
  close: (button) => button.closest("dialog")?.close(),
};

/** @param {() => unknown} action */
async function run(action) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Stopped)) toast(error);
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const [button, link] = [around(target, "[data-do]"), around(target, 'a[href^="#/"]')];
  if (button) void run(() => BUTTONS[button.dataset.do ?? ""]?.(button));
  if (link) {
    event.preventDefault();
    const [path = "", line] = (link.getAttribute("href") ?? "").slice(2).split(":");
    sidebar.getOutOfTheWay();
    void run(() => files.goTo(path, Number(line), link.hasAttribute("data-base")));
  }
});

// A press on a dialog's backdrop closes it.
document.addEventListener("mousedown", ({ target, clientX, clientY }) => {
  if (!(target instanceof HTMLDialogElement)) return;
  const { left, right, top, bottom } = target.getBoundingClientRect();
  if (clientX < left || clientX > right || clientY < top || clientY > bottom) target.close();
});

document.addEventListener("input", (event) => {
  const box = /** @type {HTMLInputElement} */ (event.target);
  const file = around(box, ".file");
  void run(() => {
    if (box.id === "filter") return sidebar.filter();
    if (box.id === "words") return sidebar.search();
    if (box.id === "ignore-space") return finish.layOut();
    if (box.matches("[data-tick]")) return sidebar.tick(box);
    if (box.matches("[data-read]")) return file && files.markRead(file, box.checked);
    return notes.typed(event);
  });
});

let [lastKey, waitingKeys] = [Promise.resolve(), 0];
document.addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A key waits for the one before it, which may have to fetch the place that it moves to.
  const mustWait = waitingKeys > 0 && !around(event.target, "textarea, input, dialog:not(#viewer)");
  if (mustWait && event.repeat) return;
  waitingKeys++;
  lastKey = (mustWait ? lastKey.then(() => run(action)) : run(action)).then(() => {
    waitingKeys--;
    sidebar.markCurrent();
  });
});

let [isMarking, restTimer] = [false, 0];
addEventListener("scroll", () => {
  clearTimeout(restTimer);
  restTimer = setTimeout(files.rememberPlace, 200);
  if (isMarking) return;
  isMarking = true;
  setTimeout(() => {
    isMarking = false;
    sidebar.markCurrent();
  }, 150);
});

const lookForNews = () => document.hidden || threads.refresh().catch(() => {});

document.addEventListener("loaded", threads.placeAll);
dialog("viewer").addEventListener("close", threads.placeAll);
document.addEventListener("visibilitychange", lookForNews);
addEventListener("focus", lookForNews);
followPointer(() => void run(notes.commentHere));

watch([one("main")]);
for (const text of all(".clamp").filter((it) => it.scrollHeight > it.clientHeight)) {
  text.classList.add("cut");
  text.nextElementSibling?.removeAttribute("hidden");
}
await run(() => Promise.all([files.returnToPlace(), sidebar.showTree()]));
await run(threads.refresh);
setInterval(lookForNews, NEWS_EVERY);
await run(loadShortChange);
await run(sidebar.showContext);
document.body.dataset.ready = "";
