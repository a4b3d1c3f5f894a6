// Opening the page, zooming, panning, and its layout.
import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, isFirefox } from "./browser.js";
import {
  colourAt,
  cpu2,
  find,
  firstLane,
  inDelay,
  place,
  press,
  sample,
  samplePage,
  simulate,
  textTrace,
  timeline,
  tooltipAt,
  view,
  visit,
} from "./harness.js";

// Firefox's driver cannot choose the scheme.
for (const colorScheme of isFirefox ? ["light"] : ["light", "dark"]) {
  test(`it opens on the worst incident, in ${colorScheme}`, () =>
    visit(
      samplePage,
      async (page) => {
        const { from, to } = await view(page);
        assert.ok(from < 71.1605 && to > 71.19 && to - from < 0.1);
        assert.match(await page.innerText(".story.open"), /29\.5 ms.*audio-mix\[1466\].*higher-priority.*sensor-poll/s);
        assert.equal(await colourAt(page, await place(page, "threads", firstLane, inDelay)), "waiting");
        assert.equal(await colourAt(page, await place(page, "cpus", cpu2, inDelay)), "task0");
        assert.equal(await colourAt(page, await place(page, "cpus", 0.1, inDelay)), "lane");
        const paper = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
        assert.equal(paper === "rgb(255, 255, 255)", colorScheme === "light");
      },
      { colorScheme },
    ));
}

test("the wheel zooms about the pointer, and dragging pans", () =>
  visit(samplePage, async (page) => {
    const before = await view(page);
    const start = await place(page, "cpus", cpu2, inDelay);
    await page.mouse.move(start.x, start.y);
    await page.mouse.wheel(0, -300);
    await page.waitForFunction((old) => !document.body.dataset.view.includes(old), before.from.toFixed(6).slice(0, -1));
    const zoomed = await view(page);
    assert.ok(zoomed.length < before.length / 2);
    assert.ok(Math.abs((await place(page, "cpus", cpu2, inDelay)).x - start.x) < 2);

    await page.mouse.down();
    await page.mouse.move(start.x - 200, start.y, { steps: 4 });
    await page.mouse.up();
    assert.ok(Math.abs((await place(page, "cpus", cpu2, inDelay)).x - (start.x - 200)) < 2);
    assert.ok(await page.isHidden("#selection"));
    // The pixels have moved with the view: the delay ends at 71.189986.
    assert.equal(await colourAt(page, await place(page, "threads", 4, 71.18985)), "waiting");
    assert.notEqual(await colourAt(page, await place(page, "threads", 4, 71.1901)), "waiting");
  }));

test("keys and the overview move the view, which never leaves the trace", () =>
  visit(samplePage, async (page) => {
    await page.keyboard.press("0");
    const whole = await view(page);
    assert.equal(whole.from.toFixed(4), "70.7206");
    for (const key of ["s", "a", "d"]) await page.keyboard.press(key);
    assert.deepEqual(await view(page), whole);
    await page.keyboard.press("w");
    assert.ok((await view(page)).length < whole.length * 0.7);

    const strip = await page.locator("#overview").boundingBox();
    await page.mouse.move(strip.x + strip.width / 4, strip.y + 9);
    await page.mouse.down();
    await page.mouse.move(strip.x + strip.width / 2, strip.y + 9);
    await page.mouse.up();
    const chosen = await view(page);
    assert.ok(Math.abs(chosen.from - (whole.from + whole.length / 4)) < 0.002);
    assert.ok(Math.abs(chosen.length - whole.length / 4) < 0.002);
  }));

test("with a filter the others stay, but paler", () =>
  visit(timeline(sample, ["-c", "audio-mix"]), async (page) => {
    const culprit = await place(page, "cpus", cpu2, inDelay);
    assert.match(await colourAt(page, culprit), /^[0-9a-f]{6}$/);
    assert.match(await tooltipAt(page, culprit), /sensor-poll/);
  }));

test("in a narrow window the lanes of many CPUs stay clear of the legend and the tabs", () => {
  const input = simulate("--cpus=40", "--threads=100", "--events=5000");
  return visit(timeline(input), async (page) => {
    for (const [width, height] of [
      [800, 600],
      [390, 844],
    ]) {
      await page.setViewportSize({ width, height });
      await drawn(page);
      const [lanes, legend, tabs] = await Promise.all(
        ["#threads", "footer", "nav"].map((part) => page.locator(part).boundingBox()),
      );
      assert.ok(lanes.y + lanes.height <= legend.y + 1 && legend.y + legend.height <= tabs.y + 1, `at ${width}`);
    }
  });
});

test("a program's slices are drawn under its thread's lane, and named in the tooltip", () => {
  const marker = (time, text) => `             app-7 [000] ..... ${time}: tracing_mark_write: ${text}`;
  const steps = [
    [0, 7, "app"],
    marker("10.001000", "B|7|frame"),
    marker("10.002000", "B|7|<b>draw"),
    marker("10.005000", "E|7"),
    marker("10.007000", "E|7"),
    [10, 0, "swapper/0", "S"],
  ];
  return visit(timeline(textTrace("slices.txt", steps)), async (page) => {
    const band = 31;
    const [inside, beyond] = [await place(page, "threads", band, 10.004), await place(page, "threads", band, 10.009)];
    assert.notEqual(await colourAt(page, inside), await colourAt(page, beyond));
    assert.match(await tooltipAt(page, inside), /in frame: 6\.00 ms\s+in <b>draw: 3\.00 ms/);
    assert.doesNotMatch(await tooltipAt(page, beyond), /in frame/);
  });
});

test("the keys zoom on the selection", () =>
  visit(samplePage, async (page) => {
    await find(page, "audio-mix");
    const before = await view(page);
    await press(page, ..."wwwwwwww");
    const { from, to, length } = await view(page);
    assert.ok(from < 71.189986 && 71.189987 < to && length < before.length / 30);
  }));

test("the header and the lanes fit a phone's width", () =>
  visit(
    timeline(
      textTrace("a-long-name-for-a-trace-with-a-warning.txt", [
        [0, 5, "a"],
        "CPU:0 [LOST 7 EVENTS]",
        [9, 6, "b"],
        [20, 5, "a"],
      ]),
    ),
    async (page) => {
      assert.ok((await page.isVisible("#warning-count")) && (await page.locator("h1").boundingBox()).width > 200);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
      assert.ok((await page.locator("#axis").boundingBox()).width > 200);
    },
    { viewport: { width: 390, height: 844 } },
  ));
