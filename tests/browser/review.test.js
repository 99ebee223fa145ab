// A whole review in two rounds, once by mouse and once by keys.

import assert from "node:assert/strict";
import test from "node:test";
import {
  MARKER,
  assertAccessible,
  file,
  refunds,
  reloading,
  serve,
  shop,
  totals,
  visit,
} from "./shop.js";

const findings = (repo) =>
  repo.json("feedback").findings.map((it) => `${it.severity} ${it.was} ${it.text}`);

test("two rounds by mouse end in a pass", async (t) => {
  const repo = shop();
  const { address } = await serve(t, repo);
  const page = await visit(t, address);
  const click = (name, within = page) => within.getByRole("button", { name }).first().click();
  const write = async (kind, text) => {
    await page.locator(".editing textarea").fill(text);
    await page.getByRole("radio", { name: kind }).check();
    await click("Done");
    await page.locator(".editing").waitFor({ state: "detached" });
  };

  await page.getByLabel("A total of 10.125").check();
  const [code, tax] = [file(page, "src/totals.py"), file(page, "src/tax.py")];
  assert.deepEqual(await code.locator("mark").allTextContents(), ["HALF_UP", "HALF_EVEN"]);
  await code.locator(".t-keyword").first().waitFor();
  await click("Show 20 more lines above", code);
  await code
    .locator('[data-line="44"] .no')
    .first()
    .dragTo(code.locator('[data-line="46"] .no').first());
  await assertAccessible(page);
  await write("question", "Why *three* rates?");
  await tax.getByRole("checkbox").check();

  await page.getByRole("tab", { name: "Search" }).click();
  await page.getByLabel("Search the whole tree").fill("def refund");
  await page.locator("#search .hit").click();
  await page.locator('#viewer [data-line="2"] .no').click();
  await write("blocker", "Refunds still round half up.");
  await assertAccessible(page);
  await click("Close");
  await click("Finish review");
  assert.ok(await page.getByRole("radio", { name: "Approve" }).isDisabled());
  await page.getByRole("textbox", { name: "Summary" }).fill("Refunds are a cent off.");
  await assertAccessible(page);
  assert.ok(!(await page.received()).includes(MARKER));
  await reloading(page, () => click("Record the verdict"));

  const account = await page.locator("#account").innerText();
  for (const part of ["comment", "notes", "subject", "body"])
    assert.ok(account.includes(`${MARKER} ${part}`), part);
  await assertAccessible(page);
  assert.equal(repo.json("status").state, "rejected");
  assert.deepEqual(findings(repo), [
    "BLOCKER src/refunds.py:2 Refunds still round half up.",
    "QUESTION src/totals.py:44-46 Why *three* rates?",
  ]);

  const authors = await visit(
    t,
    (await serve(t, repo, "--reviewer", "Ada <ada@example.com>")).address,
  );
  assert.match(await authors.locator("#gate").innerText(), /rejected Waiting for the author/);
  const finding = file(authors, "src/refunds.py").locator(".finding");
  assert.deepEqual(await finding.getByRole("button").allInnerTexts(), ["Reply"]);
  await click("Reply", finding);
  await finding.getByRole("textbox").fill("Fixed in the next commit.");
  await click("Send reply", finding);
  await finding.locator(".reply").waitFor();
  repo.commit({ "src/refunds.py": refunds("HALF_EVEN") }, "Round refunds too");

  await reloading(page, () => click("Load the new code"));
  assert.deepEqual(await page.locator("#tree .name").allTextContents(), ["refunds.py"]);
  assert.match(
    await file(page, "src/refunds.py").locator(".row + .finding").innerText(),
    /Fixed in the next/,
  );
  await reloading(page, () => page.getByRole("link", { name: "All changes" }).click());
  assert.ok(await tax.getByRole("checkbox").isChecked());
  await click("Resolve");
  await page.locator(".settled").waitFor();
  await assertAccessible(page);
  await click("Finish review");
  await reloading(page, () => click("Record the verdict"));
  assert.equal(await page.locator("#state").innerText(), "passed");
  assert.equal(repo.json("status").state, "passed");
});

test("two rounds by keys alone end in a pass", async (t) => {
  const repo = shop();
  const page = await visit(t, (await serve(t, repo)).address, { colorScheme: "dark" });
  /** Presses a key, and waits for what then has the focus. */
  const press = async (key, focused) => {
    await page.keyboard.press(key);
    await page.locator(`${focused}:focus`).waitFor();
  };

  await press("?", "#help button");
  await assertAccessible(page);
  await page.keyboard.press("Escape");
  await page.keyboard.press("2");
  await press("n", '.del[data-removed="6"]');
  await press("j", '.add[data-line="6"]');
  await press("J", '[data-line="7"]');
  await press("c", "textarea");
  await page.keyboard.type("Sixty? j k v c");
  await page.keyboard.press("Alt+3");
  await press("Control+Enter", ".draft:not(.editing)");
  await press("v", '[data-path="src/totals.py"] > .file-head');
  await press("n", ".del");
  await press("c", "textarea");
  await page.keyboard.type("Keep a note of the old rule.");
  await press("Escape", ".draft:not(.editing)");
  await assertAccessible(page);
  await press("F", "#finish textarea");
  assert.ok(!(await page.received()).includes(MARKER));
  await reloading(page, () => page.keyboard.press("Control+Enter"));
  assert.equal(repo.json("status").state, "rejected");
  const [important, nit] = findings(repo);
  assert.match(important, /^IMPORTANT src\/totals.py:65 Keep a note[^]*HALF_UP/);
  assert.equal(nit, "NIT src/tax.py:6-7 Sixty? j k v c");
  assert.ok(await page.getByLabel("A full refund").isChecked());

  repo.commit(
    { "src/totals.py": totals("HALF_EVEN", "# Ties used to go up.\n") },
    "Note the old rule",
  );
  await reloading(page, () => page.reload());
  assert.deepEqual(await page.locator("#files .add code").allInnerTexts(), [
    "# Ties used to go up.",
  ]);
  await press("N", '.finding[data-line="66"]');
  await press("d", ".settled");
  await press("F", "#finish textarea");
  await reloading(page, () => page.keyboard.press("Control+Enter"));
  assert.equal(repo.json("status").state, "passed");
});

test("another reviewer refutes one finding and waives another, and adds one after the account", async (t) => {
  const repo = shop();
  repo.json(
    "verdict",
    "--reject",
    "--reviewer=Linus",
    "--finding=src/tax.py:6: Wrong.",
    "--finding=src/tax.py:7: Ugly.",
  );
  const page = await visit(t, (await serve(t, repo)).address);
  for (const [line, how] of [
    [6, "Refute"],
    [7, "Waive"],
  ]) {
    const finding = page.locator(`.finding[data-line="${line}"]`);
    await finding.getByRole("button", { name: how }).click();
    await finding.getByRole("textbox").fill("It is the law.");
    await finding.getByRole("button", { name: `${how} it` }).click();
    await page.locator(".editing").waitFor({ state: "detached" });
  }
  // Somebody else's verdict does not put the account on this reviewer's page.
  assert.ok(!(await page.received()).includes(MARKER));
  await page.keyboard.press("C");
  await page.keyboard.type("Neat.");
  await page.getByRole("radio", { name: "note" }).check();
  const record = async () => {
    await page.locator(".bar [data-do=finish]").click();
    await reloading(page, () => page.getByRole("button", { name: "Record the verdict" }).click());
  };
  await record();
  assert.deepEqual(
    repo.json("feedback").dismissed_findings.map((it) => it.dismissal.how),
    ["refuted", "waived"],
  );

  await page.getByRole("button", { name: "Add a finding" }).click();
  await page.keyboard.type("The account promises more than the code does.");
  await record();
  assert.equal(repo.json("status").state, "rejected");
  assert.deepEqual(findings(repo), [
    "IMPORTANT  The account promises more than the code does.",
    "NOTE  Neat.",
  ]);
});

test("a finding follows its edited line, and the conversation outlasts the approval", async (t) => {
  const repo = shop();
  repo.json(
    "verdict",
    "--reject",
    "--finding=src/totals.py:65: Name it.",
    "--finding=src/tax.py:3-5: Why these?",
  );
  repo.commit({ "src/totals.py": totals("BANKERS", "# One.\n# Two.\n") }, "Name it");
  const page = await visit(t, (await serve(t, repo)).address);
  const finding = page.locator('.row:has(.add[data-line="67"]) + .finding');
  assert.match(await finding.innerText(), /HALF_EVEN[^]*Name it/);
  assert.match(await page.locator('.row:has([data-line="5"]) + .finding').innerText(), /lines 3–5/);
  await page.getByText("1 other file not marked as read").waitFor();

  await finding.getByRole("button", { name: "Reply" }).click();
  await page.keyboard.type("Thanks.");
  await page.keyboard.press("Escape");
  await page.keyboard.press("F");
  await page.getByRole("radio", { name: "Approve" }).check();
  await reloading(page, () => page.keyboard.press("Control+Enter"));
  assert.equal(repo.json("status").state, "passed");
  await page.getByText("Earlier conversation: 1 review, 2 comments").click();
  assert.match(
    await page.locator("#earlier").innerText(),
    /resolved[^]*Name it[^]*Thanks[^]*Why these/,
  );
  await assertAccessible(page);
});

test("a question can be asked without a decision", async (t) => {
  const repo = shop();
  const page = await visit(t, (await serve(t, repo)).address);
  await page.keyboard.type("CWhy now?");
  await page.keyboard.press("Alt+4");
  await page.keyboard.press("Control+Enter");
  await page.keyboard.press("F");
  await page.getByRole("radio", { name: "Request changes" }).check();
  await page.keyboard.press("Control+Enter");
  await page.getByText("Say what has to change").waitFor();
  await page.getByRole("radio", { name: "Neither" }).check();
  await reloading(page, () => page.keyboard.press("Control+Enter"));
  assert.deepEqual(findings(repo), ["QUESTION  Why now?"]);
  assert.equal(repo.json("status").state, "pending");
});
