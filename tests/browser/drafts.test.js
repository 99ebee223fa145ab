// Nothing that is typed or marked is lost, and nothing is recorded on code that was not shown.

import assert from "node:assert/strict";
import test from "node:test";
import { file, reloading, serve, shop, totals, visit } from "./shop.js";

async function type(page, path, text) {
  await file(page, path).locator(".add .no").first().click();
  await page.keyboard.type(text);
  await page.locator(".editing .saved").getByText("Saved", { exact: true }).waitFor();
}

test("a draft outlives a reload, a kill in mid-sentence and a push", async (t) => {
  const repo = shop();
  const first = await serve(t, repo);
  const page = await visit(t, first.address);
  await type(page, "src/totals.py", "Half a");
  await page.keyboard.type(" sentence");
  await reloading(page, () => page.reload());
  await page.locator(".draft .prose").getByText("Half a sentence").waitFor();
  await type(page, "src/tax.py", "Sixty");
  await first.stop("SIGKILL");
  await page.keyboard.type(" percent");
  await page.getByText("Not saved", { exact: true }).waitFor();

  const moved = totals("HALF_EVEN", "# One.\n# Two.\n");
  repo.commit({ "src/totals.py": moved, "src/tax.py": "TAX = 6\n" }, "Go on");
  const again = await visit(t, (await serve(t, repo)).address);
  assert.match(await again.locator('.draft[data-line="67"]').innerText(), /Half a sentence/);
  const outdated = await file(again, "src/tax.py").locator(".file-notes .draft").innerText();
  assert.match(outdated, /code that has changed since[^]*TAX_6 = 60[^]*Sixty/);
});

test("two tabs share a draft, and neither overwrites the other", async (t) => {
  const repo = shop();
  const { address } = await serve(t, repo);
  const [left, right] = [await visit(t, address), await visit(t, address)];
  await type(left, "src/tax.py", "Shared.");
  await right.getByRole("button", { name: "Edit" }).click();
  await right.locator(".editing textarea").fill("From the right.");
  await right.getByRole("button", { name: "Done" }).click();
  await right.locator(".editing").waitFor({ state: "detached" });
  await left.locator(".editing textarea").fill("From the left.");
  await left.getByRole("button", { name: "Done" }).click();
  await right.locator(".draft .prose").getByText("From the left.").waitFor();

  await file(left, "src/totals.py").getByRole("checkbox").check();
  await right.locator("#tree .is-read").waitFor();
  await right.keyboard.press("F");
  await reloading(right, () => right.getByRole("button", { name: "Record the verdict" }).click());
  assert.deepEqual(
    repo.json("feedback").findings.map((it) => it.text),
    ["From the right.\n\nFrom the left."],
  );
  await left.locator(".draft").waitFor({ state: "detached" });
});

test("no verdict is recorded on code that was not shown", async (t) => {
  const repo = shop();
  const page = await visit(t, (await serve(t, repo)).address);
  await page.keyboard.press("F");
  await page.getByRole("textbox", { name: "Summary" }).fill("Fine.");
  repo.commit({ "src/unseen.py": "steal()\n" }, "Slip it in");
  await page.getByRole("button", { name: "Record the verdict" }).click();
  await page.locator("#finish").getByText("nothing was recorded").waitFor();
  assert.equal(repo.json("status").state, "unreviewed");
  await page.keyboard.press("Escape");
  await reloading(page, () => page.getByRole("button", { name: "Load the new code" }).click());
  await page.keyboard.press("F");
  assert.equal(await page.getByRole("textbox", { name: "Summary" }).inputValue(), "Fine.");
});

test("a read mark lasts through a rebase, and goes with a new edit", async (t) => {
  const repo = shop();
  const first = await serve(t, repo);
  const page = await visit(t, first.address);
  for (const path of ["src/tax.py", "src/totals.py"]) {
    await Promise.all([
      page.waitForResponse(/\/read\?/),
      file(page, path).getByRole("checkbox").check(),
    ]);
  }
  await first.stop();
  repo.git("switch", "--quiet", "main");
  repo.commit({ "src/totals.py": totals("HALF_UP", "# From the trunk.\n") }, "Move on");
  repo.git("rebase", "--quiet", "main", "shop-a1b-rounding");
  repo.commit({ "src/tax.py": "TAX = 6\n" }, "Simplify");
  const again = await visit(t, (await serve(t, repo)).address);
  assert.deepEqual(await again.locator("#tree .is-read .name").allTextContents(), ["totals.py"]);
});
