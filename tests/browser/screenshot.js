// Makes docs/review.png: the demo's change, as its reviewer sees it before her verdict.
//
//   cargo build && node tests/browser/screenshot.js

import path from "node:path";
import { Repo, launch, ready, scratch } from "./rig.js";

const repo = new Repo(scratch());
repo.exec(repo.binary, ["demo", "."]);
// The demo ends with a verdict, and the picture is of the time before it.
repo.git("update-ref", "-d", "refs/notes/review-brief");
const server = await repo.open();
const browser = await launch();
const page = await browser.newPage({
  viewport: { width: 1200, height: 760 },
  deviceScaleFactor: 1.5,
});
await page.goto(server.address);
await ready(page);

await page.getByLabel("A total of 10.125").check();
await page.getByRole("tab", { name: "Context" }).click();
await page.locator(".add .no").last().click();
await page.keyboard.type(
  "`refund()` still rounds half up, so a sale of 10.125 is charged 10.12 and refunded 10.13.",
);
await page.getByRole("radio", { name: "blocker" }).check();
await page.getByText("Saved", { exact: true }).waitFor();
await page.locator('[data-count="pending"]').getByText("1").first().waitFor();
await page.locator(".t-keyword").first().waitFor();
await page.mouse.move(0, 0);
await page.evaluate(() => scrollTo(0, 0));
await page.screenshot({ path: path.join(import.meta.dirname, "../../docs/review.png") });
await browser.close();
await server.stop();
