// Using the page with no pointer.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  find,
  laneNames,
  press,
  samplePage,
  selected,
  simulate,
  textTrace,
  timeline,
  view,
  visit,
  waking,
} from "./harness.js";

const focused = (page) => page.evaluate(() => document.activeElement.id);
const relay = [
  [0, 5, "a"],
  waking(1, "a-5", 6, "b"),
  [4, 6, "b", "S"],
  waking(5, "b-6", 7, "c"),
  [7, 7, "c", "S"],
  waking(8, "c-7", 5, "a"),
  [9, 5, "a", "S"],
  [10, 0, "swapper/0", "S"],
];
const whole = { fragment: "#time=10,10.01" };

test("the keys reach every slice, along a lane and from lane to lane", () =>
  visit(
    timeline(textTrace("relay.txt", relay)),
    async (page) => {
      const after = async (...keys) => (await press(page, ...keys), selected(page));
      while ((await focused(page)) !== "cpus") await press(page, "Tab");
      assert.equal(await after("Enter"), "b[6]");
      assert.deepEqual([await after("l"), await after("Shift+ArrowRight")], ["c[7]", "a[5]"]);
      assert.deepEqual([await after("h"), await after("Shift+ArrowLeft"), await after("h")], ["c[7]", "b[6]", "a[5]"]);
      const lanes = await laneNames(page);
      assert.deepEqual([await after("j"), await after("Shift+ArrowDown"), await after("j")], lanes);
      assert.equal(await focused(page), "threads");
      assert.match(await page.innerText("#selection"), /run time\s+4\.00 ms/);
      await press(page, "l");
      assert.match(await page.innerText("#selection"), /run time\s+1\.00 ms/);
      assert.equal(await after("k", "k", "k"), "a[5]");
      assert.equal(await focused(page), "cpus");
    },
    whole,
  ));

test("the view follows the selection along a lane", () =>
  visit(
    timeline(textTrace("relay.txt", relay)),
    async (page) => {
      await page.focus("#cpus");
      await press(page, "l", "l", "l");
      assert.equal(await selected(page), "c[7]");
      const { from, to } = await view(page);
      assert.ok(from < 10.007 && 10.007 < to);
    },
    { fragment: "#time=10.001,10.002" },
  ));

test("the focus survives going to the waker", () =>
  visit(timeline(textTrace("relay.txt", relay)), async (page) => {
    await find(page, "a");
    await press(page, "g");
    assert.deepEqual([await selected(page), await focused(page)], ["c[7]", "threads"]);
    await press(page, "Tab", "Enter");
    assert.deepEqual([await selected(page), await focused(page)], ["b[6]", "go-to-waker"]);
    await press(page, "Enter");
    assert.deepEqual([await selected(page), await focused(page)], ["a[5]", "selection"]);
    await press(page, "Escape");
    assert.equal(await focused(page), "threads");
  }));

test("the arrows scroll the pane that has the focus", () =>
  visit(
    timeline(simulate("--cpus=64", "--threads=200", "--events=8000")),
    async (page) => {
      const panes = ["cpus", "threads", "latency"];
      const tops = () => page.evaluate((ids) => ids.map((id) => document.getElementById(id).scrollTop), panes);
      for (const [i, part] of ["#cpus", "#threads", "tbody"].entries()) {
        await page.locator(part).first().focus();
        const before = await tops();
        await press(page, "ArrowDown");
        assert.deepEqual(
          (await tops()).map((top, pane) => top > before[pane]),
          panes.map((_, pane) => pane === i),
        );
      }
    },
    { fragment: "#incident=0&tab=latency" },
  ));

test("Tab takes the selection from its thread's lane to its CPU's", () =>
  visit(samplePage, async (page) => {
    await find(page, "audio-mix");
    await press(page, "Shift+Tab", "h");
    assert.equal(await selected(page), "sensor-poll[1467]");
  }));
