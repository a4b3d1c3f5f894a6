// The address, reloading, and Back.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { address, laneNames, press, reload, samplePage, selected, simulate, timeline, view, visit } from "./harness.js";

test("a click on an incident zooms to it, and the address brings that view back", () =>
  visit(samplePage, async (page) => {
    await page.click(".story:has-text('runnable-on-idle-cpu') > button");
    const shown = await view(page);
    assert.ok(shown.from < 70.72806 && shown.to > 70.7283 && shown.length < 0.005);
    await page.keyboard.press("w");
    const zoomed = await view(page);
    await page.waitForFunction(() => location.hash === document.body.dataset.view);
    await page.reload();
    await page.waitForSelector("body[data-view]");
    assert.deepEqual(await view(page), zoomed);
    assert.match(await page.innerText(".story.open"), /rcu_preempt/);
  }));

test("a senseless address is ignored", async () => {
  for (const fragment of ["#time=a,b&incident=x&slice=-3", "#time=1,1e99&incident=9.9&slice=99999&find=%", "#%"]) {
    await visit(samplePage, async (page) => assert.ok((await view(page)).length > 0), { fragment });
  }
});

test("a reload or a link shows the same lanes, selection, tab and order", async () => {
  const file = timeline(simulate("--cpus=40", "--threads=400", "--events=20000"));
  const sight = async (page) => ({
    lanes: await laneNames(page),
    cpus: await page.locator("#cpus").evaluate((pane) => pane.scrollTop),
    selected: await selected(page),
    row: await page.textContent("tbody[aria-current] b"),
    sorted: await page.textContent("th[aria-sort]"),
    tab: await page.textContent("[role=tab][aria-selected=true]"),
  });
  let before, link;
  await visit(
    file,
    async (page) => {
      await page.click("role=tab[name='Latency']");
      await page.click("th >> text=total");
      await page.locator("tbody").nth(300).click();
      await page.focus("#cpus");
      await press(page, "ArrowDown", "ArrowDown");
      before = await sight(page);
      assert.ok(before.lanes.includes(before.selected) && before.row === before.selected && before.cpus > 0);
      await reload(page);
      assert.deepEqual(await sight(page), before);
      const [row, table] = [page.locator("tbody[aria-current]"), page.locator("#latency")];
      const [inner, outer] = [await row.boundingBox(), await table.boundingBox()];
      assert.ok(inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height + 1);
      link = await page.evaluate(() => location.hash);
    },
    { viewport: { width: 1300, height: 800 } },
  );
  const smaller = { fragment: link, viewport: { width: 1000, height: 420 } };
  await visit(file, async (page) => assert.ok((await laneNames(page)).includes(before.selected)), smaller);
});

test("Back undoes each jump, but no pan or zoom, and Forward does it again", () =>
  visit(samplePage, async (page) => {
    const travel = async (step) => {
      await page.evaluate(
        (by) => new Promise((done) => (addEventListener("popstate", () => done(), { once: true }), history.go(by))),
        step,
      );
      return address(page);
    };
    const views = [];
    for (const jump of [
      () => press(page, "n"),
      () => press(page, "0"),
      () => page.locator("#overview").click(),
      () => page.locator("#threads canvas").click({ position: { x: 60, y: 75 } }),
      () => page.locator(".story > button").first().click(),
    ]) {
      await press(page, "w", "w", "d");
      views.push(await address(page));
      await jump();
    }
    const last = await address(page);
    for (const before of [...views].reverse()) assert.deepEqual(await travel(-1), before);
    assert.deepEqual(await travel(views.length), last);
  }));

test("jumps work in a frame that has no address", () => {
  const file = `${samplePage}.framed.htm`;
  const text = readFileSync(samplePage, "utf8").replaceAll("&", "&amp;").replaceAll('"', "&quot;");
  writeFileSync(
    file,
    `<!DOCTYPE html><meta charset="utf-8"><iframe width="1200" height="700" srcdoc="${text}"></iframe>`,
  );
  return visit(file, async (page) => {
    const frame = page.frameLocator("iframe");
    await frame.locator(".story:has-text('runnable-on-idle-cpu') > button").click();
    assert.match(await frame.locator(".story.open").innerText(), /rcu_preempt/);
  });
});
