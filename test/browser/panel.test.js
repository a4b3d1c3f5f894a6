// The tabs beside the lanes, and the help.
import assert from "node:assert/strict";
import { test } from "node:test";
import { laneNames, run, sample, samplePage, simulate, timeline, visit } from "./harness.js";

test("the latency table has latency's figures, and sorts", () =>
  visit(samplePage, async (page) => {
    const { latency } = JSON.parse(run("timehist", "latency", "-i", sample, "--format", "json"));
    await page.click("role=tab[name='Latency']");
    const names = () => page.locator("tbody b").allInnerTexts();
    assert.deepEqual(
      await names(),
      latency.map(({ comm, tid }) => `${comm}[${tid}]`),
    );
    assert.match(await page.innerText("tbody"), new RegExp(`${latency[0].count}\\s+118 ms`));
    assert.ok((await page.locator("tbody").first().locator(".histogram i").count()) > 5);
    await page.click("th >> text=count");
    const counts = (await page.locator("tbody tr + tr td:first-child").allInnerTexts()).map(Number);
    assert.deepEqual(
      counts,
      latency.map(({ count }) => count).sort((a, b) => b - a),
    );
    await page.click("th >> text=count");
    assert.equal((await names()).at(-1), "audio-mix[1466]");
  }));

test("a repeat of a story shows its own victim first", () =>
  visit(timeline(simulate("--cpus=2", "--threads=60", "--events=20000")), async (page) => {
    const repeats = page.locator(".story.open .times button");
    const victims = await repeats.evaluateAll((all) => all.map(({ title }) => title.replace(/ at [\d.]+$/, "")));
    const other = victims.findIndex((victim) => victim !== victims[0]);
    await repeats.nth(other).click();
    assert.ok(other > 0);
    assert.equal((await laneNames(page))[0], victims[other]);
    assert.ok((await page.innerText(".story.open .shown")).includes(victims[other]));
  }));

test("a story never breaks a line inside a figure", () =>
  visit(samplePage, async (page) => {
    for (const width of [390, 410, 430, 450]) {
      await page.setViewportSize({ width, height: 800 });
      const lines = await page
        .locator(".story.open .figure")
        .evaluateAll((all) => all.map((it) => it.getClientRects().length));
      assert.deepEqual(new Set(lines), new Set([1]));
    }
  }));

test("the help opens at its top in a low window", () =>
  visit(
    samplePage,
    async (page) => {
      await page.click("#show-help");
      assert.deepEqual(
        await page.locator("#help").evaluate((help) => [help.scrollTop, help.scrollHeight > help.clientHeight]),
        [0, true],
      );
    },
    { viewport: { width: 900, height: 500 } },
  ));
