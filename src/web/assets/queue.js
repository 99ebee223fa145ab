// `j` and `k` in the queue.

import { all } from "./dom.js";

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  const step = { j: 1, k: -1 }[key];
  if (!step || ctrlKey || metaKey || altKey) return;
  const links = all(".queue a");
  links[links.findIndex((link) => link === document.activeElement) + step]?.focus();
});
