// Requests. Each names the change that this page shows, so none is answered about other code.

import { one } from "./dom.js";

const STOPPED =
  "git review-brief open has stopped. Your draft is kept: run it again, and go on in the new tab. First copy any text that says “Not saved”.";

/**
 * @param {string} address
 * @param {RequestInit} [options]
 */
async function ask(address, options) {
  const query = document.body.dataset.query;
  const trouble = one("#trouble");
  const response = await fetch(
    address + (address.includes("?") ? "&" : "?") + query,
    options,
  ).catch(() => null);
  trouble.hidden = response !== null;
  if (!response) {
    trouble.textContent = STOPPED;
    throw new Stopped(STOPPED);
  }
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** The page says this by itself, so nobody else has to. */
export class Stopped extends Error {}

/** @param {string} address */
export async function getHtml(address) {
  return (await ask(address)).text();
}

/** @param {string} address */
export async function getJson(address) {
  return (await ask(address)).json();
}

/**
 * @param {string} address
 * @param {object} value
 * @param {boolean} [outlivesPage]
 */
export async function post(address, value, outlivesPage = false) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify(value);
  return (await ask(address, { method: "POST", headers, body, keepalive: outlivesPage })).json();
}

/**
 * The address of a part of the page that is about one file.
 * @param {string} part
 * @param {string} path
 */
export function about(part, path) {
  return `${part}?path=${encodeURIComponent(path)}`;
}
