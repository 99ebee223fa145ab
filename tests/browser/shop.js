// The change that the tests review, and a browser that notes all that goes wrong in it.

import assert from "node:assert/strict";
import { after } from "node:test";
import axe from "axe-core";
import { Repo, launch, ready } from "./rig.js";

/** It stands in every kind of account that the change has. */
export const MARKER = "PLANTED";

export const numbered = (count, line) =>
  Array.from({ length: count }, (_, at) => `${line(at + 1)}\n`).join("");

export const totals = (rounding, above = "") =>
  `${above}from decimal import Decimal\n\n${numbered(60, (n) => `RATE_${n} = ${n}`)}\n` +
  `def total(prices):\n    return sum(prices).quantize(CENT, ${rounding})\n`;

export const refunds = (rounding) =>
  `def refund(prices):\n    return sum(prices).quantize(CENT, ${rounding})\n`;

const bead = (more) =>
  `${JSON.stringify({
    id: "shop-a1b",
    title: "Round totals half-even",
    description: "Rounding half up overcharges on **every** tie.",
    acceptance_criteria:
      "- A total of 10.125 is charged as 10.12\n- A full refund equals the charge",
    status: "open",
    ...more,
  })}\n`;

/** Ada's branch is checked out, and Grace is its reviewer. */
export function shop(base = {}, change = {}) {
  const repo = Repo.create();
  repo.commit(
    {
      ".beads/issues.jsonl": bead(),
      "AGENTS.md": "# Rules\n\nRound money once.\n",
      "src/totals.py": totals("HALF_UP"),
      "src/refunds.py": refunds("HALF_UP"),
      "src/tax.py": numbered(12, (n) => `TAX_${n} = ${n}`),
      ...base,
    },
    "Start the shop",
  );
  repo.git("switch", "--quiet", "--create", "shop-a1b-rounding");
  const comments = [
    { author: "Ada", created_at: "2026-01-01T00:00:00Z", text: `${MARKER} comment` },
  ];
  repo.commit(
    {
      ".beads/issues.jsonl": bead({ comments, notes: `${MARKER} notes` }),
      "src/totals.py": totals("HALF_EVEN"),
      "src/tax.py": numbered(12, (n) => (n === 6 ? "TAX_6 = 60" : `TAX_${n} = ${n}`)),
      ...change,
    },
    `${MARKER} subject (shop-a1b)\n\n${MARKER} body`,
  );
  return repo;
}

const browser = await launch();
after(() => browser.close());

/** Starts `open`, and stops it when the test ends. */
export async function serve(test, repo, ...args) {
  const server = await repo.open(...args);
  test.after(() => server.stop());
  return server;
}

/** A tab. The test fails if a script throws in it, breaks the page's policy or reaches for another host. */
export async function visit(test, address, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(20_000);
  const [page, faults, responses] = [await context.newPage(), [], []];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (it) => it.text().includes("Content Security Policy") && faults.push(it.text()),
  );
  page.on("dialog", (it) => (it.type() === "alert" && faults.push("an alert ran"), it.accept()));
  page.on("response", (it) => responses.push(it.text().catch(() => "")));
  await context.route(
    (url) => url.hostname !== "127.0.0.1",
    (route) => (faults.push(`it asked for ${route.request().url()}`), route.abort()),
  );
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  await page.waitForSelector("body[data-ready], main.narrow", { state: "attached" });
  /** All that the server has sent to this tab. */
  const received = async () => (await Promise.all(responses)).join("\n");
  return Object.assign(page, { received });
}

/** Does something after which the page loads anew. */
export async function reloading(page, act) {
  await Promise.all([page.waitForEvent("load"), act()]);
  await ready(page);
}

export const file = (page, path) => page.locator(`#files .file[data-path="${path}"]`);

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()");
  const grave = violations.filter((it) => ["serious", "critical"].includes(it.impact));
  assert.deepEqual(
    grave.flatMap((it) => it.nodes.map((node) => `${it.id}: ${node.html} ${node.failureSummary}`)),
    [],
  );
}
