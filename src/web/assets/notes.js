// Writing a comment, and answering a finding.

import { currentFile, here, moveTo, selection } from "./cursor.js";
import { all, around, attempt, dialog, field, maybe, one, toast } from "./dom.js";
import { fold } from "./files.js";
import { allSaved, places, save } from "./saving.js";
import { post } from "./server.js";
import * as threads from "./threads.js";

/** Comments on the selected lines, or else on the file or the comment that the cursor is at. */
export function commentHere() {
  const [at, file] = [here(), currentFile()];
  if (at?.matches(".thread")) return at.matches(".draft") ? edit(at) : answer(at, "reply");
  if (!file || file.hasAttribute("data-base")) return undefined;
  const cells = at ? selection() : [];
  const remaining = cells.filter((cell) => !cell.dataset.removed);
  const cited = remaining.length ? remaining : cells;
  const lines = cited.map((cell) => Number(cell.dataset.line)).filter(Boolean);
  return comment(file, {
    ...(lines.length ? { first: Math.min(...lines), last: Number(lines.at(-1)) } : {}),
    ...(cells.length && !remaining.length
      ? { removed_line: Number(cells.at(-1)?.dataset.removed) }
      : {}),
    quote: cited.map((cell) => [...one("code", cell).childNodes].map(codeIn).join("")).join("\n"),
  });
}

/** @param {Node} node */
function codeIn(node) {
  return around(node, ".aside") ? "" : node.textContent;
}

/**
 * @param {HTMLElement | null} file none for the whole change
 * @param {Omit<import("./saving.js").Place, "path">} [place]
 */
export function comment(file, place = { quote: "" }) {
  for (const other of all(".draft.editing"))
    if (!field("textarea", other).value) void finish(other);
  const template = /** @type {HTMLTemplateElement} */ (one("#new-comment"));
  const note = one(".thread", document.importNode(template.content, true));
  const { first = 0, last = 0, removed_line: removed } = place;
  const id = `c-${Date.now()}-${crypto.randomUUID().slice(0, 8)}`;
  note.dataset.id = id;
  for (const kind of all("input", note)) kind.setAttribute("name", `kind-${id}`);
  if (file) {
    const path = file.dataset.path ?? "";
    places.set(note, { path, ...place });
    Object.assign(note.dataset, { path }, last ? { line: last } : {}, removed ? { removed } : {});
    const lines = first < last ? `lines ${Math.min(first, last)}–${last}` : `line ${last}`;
    one(".where", note).textContent = `on ${removed ? "removed code" : last ? lines : "this file"}`;
    fold(file, false);
  } else {
    dialog("viewer").close();
  }
  threads.add(note);
  edit(note);
}

/** @param {HTMLElement} thread */
export function edit(thread) {
  thread.classList.add("editing");
  thread.dataset.held = "";
  const box = field("textarea", thread);
  box.focus({ preventScroll: true });
  box.setSelectionRange(box.value.length, box.value.length);
  thread.scrollIntoView({ block: "nearest" });
}

/**
 * @param {HTMLElement} finding
 * @param {string} kind
 */
export async function answer(finding, kind) {
  if (!maybe(`[data-do="answer"][data-kind="${kind}"]`, finding)) return;
  finding.dataset.kind = kind;
  if (kind !== "resolve") edit(finding);
  save(finding);
  if (kind === "resolve") await leave(finding);
}

/** @param {Event} event in a note's text or among its kinds */
export function typed(event) {
  const note = around(event.target, "[data-id]");
  if (!note) return;
  const kind = maybe(".kinds :checked", note)?.getAttribute("value");
  if (kind) note.dataset.kind = kind;
  note.dataset.held = "";
  save(note);
}

/**
 * The main button of a note: it sends a reply or a waiver, and keeps anything else for the verdict.
 * @param {HTMLElement} thread
 */
export function finish(thread) {
  return attempt(thread, async () => {
    const { id, kind } = thread.dataset;
    if ((kind === "reply" || kind === "waive") && field("textarea", thread).value.trim()) {
      await allSaved();
      const { warnings } = await post("send", { id });
      toast(
        [kind === "reply" ? "Your reply is recorded." : "It is waived.", ...warnings].join(" "),
      );
    }
    await leave(thread);
  });
}

/** @param {HTMLElement} thread */
export async function leave(thread) {
  if (thread.contains(document.activeElement)) moveTo(thread, { scroll: false });
  await allSaved();
  threads.release(thread);
  await threads.refresh();
}

/** @param {HTMLElement} thread */
export async function discard(thread) {
  const box = field("textarea", thread);
  if (box.value.trim() && !confirm("Delete what you typed?")) return;
  box.value = "";
  if (thread.matches(".finding")) thread.dataset.kind = "reply";
  save(thread);
  await leave(thread);
}
