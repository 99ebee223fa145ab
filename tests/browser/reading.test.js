// What the page shows of a change, and that a stranger's text stays inert in it.

import assert from "node:assert/strict";
import test from "node:test";
import { MARKER, assertAccessible, file, numbered, reloading, serve, shop, visit } from "./shop.js";

const svg = (inside) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">${inside}</svg>\n`;

test("hostile names, Markdown and SVG run nothing and load nothing", async (t) => {
  const names = [
    "<img src=x onerror=alert(1)>.js",
    `a"b'&c#d?e%41:1.txt`,
    "line\nbreak\r.txt",
    "\u202Egnp.exe",
  ];
  const markdown = [
    "# Title\n<script>alert(1)</script>",
    "![far](https://example.com/a.png) <img src='https://example.com/b.png'> ![near](logo.svg)",
    "[run](javascript:alert(1)) [account](.beads/issues.jsonl) [disk](../../../etc/passwd)",
    "| a |\n|:-:|\n| b |",
  ].join("\n\n");
  const repo = shop(
    {},
    {
      ...Object.fromEntries(
        names.map((name) => [name, `</code><script>alert(${name.length})</script> \u202E\n`]),
      ),
      "README.md": markdown,
      "logo.svg": svg('<script>alert(1)</script><image href="https://example.com/c.png"/>'),
    },
  );
  const page = await visit(t, (await serve(t, repo)).address);
  for (const link of await page.locator("#tree a").all()) {
    await link.click();
    await page
      .locator(`.file[data-path="${await link.getAttribute("data-path")}"] > :focus`)
      .waitFor();
    await page.keyboard.press("m");
  }
  assert.equal(await page.locator("#files .unseen").getByText("U+202E").count(), names.length);
  assert.equal(await page.locator("#tree").getByText("\\u{202e}gnp.exe").count(), 1);

  const readme = file(page, "README.md");
  await readme.getByRole("heading", { name: "Title" }).waitFor();
  assert.deepEqual(await readme.getByRole("link").allInnerTexts(), ["account"]);
  await readme.getByRole("link").click();
  await page.locator("#toast").getByText("is the author's account").waitFor();
  await assertAccessible(page);

  await file(page, "line%0Abreak%0D.txt").locator(".no").last().click();
  await page.keyboard.insertText(`</textarea>${markdown}`);
  await page.keyboard.press("Control+Enter");
  await page.locator(".draft").getByText("picture not loaded").first().waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type(MARKER.slice(0, -1));
  await page.getByText("Nothing in the reviewed tree matches").waitFor();
  assert.ok(!(await page.received()).includes(MARKER));
  await page.locator(".bar [data-do=finish]").click();
  await reloading(page, () => page.getByRole("button", { name: "Record the verdict" }).click());
  assert.equal(repo.json("feedback").findings[0].file, names[2]);

  // In a tab of its own, an SVG is a document.
  await file(page, "logo.svg").getByRole("button", { name: "Preview" }).click();
  const source = await file(page, "logo.svg")
    .locator("img")
    .evaluate((image) => image.src);
  const response = await page.request.get(source);
  assert.match(response.headers()["content-security-policy"], /default-src 'none';.* sandbox/);
});

test("renames, repeats, white space and the whole file, side by side and in a narrow window", async (t) => {
  const user = (name, from) =>
    `import { cents } from "${from}";\n\nexport const ${name} = cents(1);\n`;
  const users = (from) =>
    Object.fromEntries(["a", "b", "c"].map((it) => [`web/${it}.js`, user(it, from)]));
  const moved = numbered(30, (n) => `step(${n})`);
  const repo = shop(
    { ...users("./money"), "src/old.py": moved, "src/indent.py": "if a:\n  b()\n" },
    {
      ...users("./cents"),
      "src/old.py": null,
      "src/new.py": moved,
      "src/indent.py": "if a:\n    b()\n",
    },
  );
  const page = await visit(t, (await serve(t, repo)).address, {
    viewport: { width: 800, height: 900 },
  });
  assert.match(await file(page, "src/new.py").innerText(), /was old.py[^]*No line of it changed/);
  assert.equal(await page.getByText("Same edit as in a.js").count(), 2);
  await file(page, "web/c.js").getByRole("button", { name: "Show it" }).click();
  await file(page, "web/c.js").locator(".add mark").getByText("cents").waitFor();
  await file(page, "src/totals.py").getByRole("button", { name: "Show the whole file" }).click();
  await file(page, "src/totals.py").getByText("from decimal").waitFor();
  assert.equal(await file(page, "src/totals.py").locator(".row").count(), 66);

  await page.getByRole("button", { name: "Side by side" }).click();
  await file(page, "src/tax.py").locator(".row:has(.del + .add)").waitFor();
  await page.getByLabel("Ignore white space").click();
  await file(page, "src/indent.py").getByText("Only white space changed").waitFor();
  await reloading(page, () => page.reload());
  assert.equal(await file(page, "src/tax.py").locator(".row:has(.del + .add)").count(), 1);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 800);

  await page.keyboard.press("f");
  await page.keyboard.type("web b");
  assert.deepEqual(await page.locator("#tree .name:visible").allTextContents(), [
    "a.js",
    "b.js",
    "c.js",
  ]);
  await page.keyboard.type(".js c.");
  await page.getByText("No changed file matches").waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.type("/./money");
  await page.getByText("In code that the change removes").waitFor();
  await page.getByRole("tab", { name: "Context" }).click();
  await assertAccessible(page);
  await page.getByRole("link", { name: "AGENTS.md" }).click();
  await page
    .locator("#viewer")
    .getByText("Round money once.")
    .first()
    .waitFor({ state: "attached" });
});

test("a long change is fetched as it is read, and a reload keeps the place", async (t) => {
  const many = Array.from({ length: 900 }, (_, n) => [
    `many/${1000 + n}.txt`,
    numbered(9, (it) => `${n} ${it}`),
  ]);
  const repo = shop(
    {},
    { ...Object.fromEntries(many), "long.txt": numbered(30_000, (n) => `line ${n}.`) },
  );
  const page = await visit(t, (await serve(t, repo)).address);
  assert.ok((await page.locator(".row").count()) < 2000);
  await page.keyboard.press("/");
  await page.keyboard.insertText("line 25000.");
  await page.locator("#search .hit").click();
  await page.locator('[data-line="25000"]:focus').waitFor();
  await page.getByRole("tab", { name: "Files" }).click();
  await page.locator('#tree a[data-path="many/1700.txt"]').click();
  await page.waitForFunction(() => history.state?.path === "many/1700.txt");
  await reloading(page, () => page.reload());
  await page.locator('#tree a[data-path="many/1700.txt"][aria-current]').waitFor();
  assert.ok((await page.locator(".row").count()) < 4000);
});

test("with nothing to review, the queue opens and leads to a branch", async (t) => {
  const repo = shop();
  repo.git("switch", "--quiet", "main");
  const page = await visit(t, (await serve(t, repo)).address);
  await assertAccessible(page);
  await reloading(page, () => page.getByRole("link", { name: "shop-a1b-rounding" }).click());
  await page.keyboard.press("F");
  assert.ok(!(await page.received()).includes(MARKER));
  await reloading(page, () => page.getByRole("button", { name: "Record the verdict" }).click());
  assert.equal(repo.json("status", "--head", "shop-a1b-rounding").state, "passed");
});
