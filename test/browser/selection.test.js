// Selecting slices, and going from one to another.
import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn } from "./browser.js";
import {
  clickAt,
  cpu2,
  find,
  firstLane,
  inDelay,
  laneNames,
  place,
  press,
  samplePage,
  selected,
  textTrace,
  timeline,
  tooltipAt,
  visit,
  waking,
} from "./harness.js";

test("hovering gives a slice's figures, and a click its waker", () =>
  visit(samplePage, async (page) => {
    assert.match(
      await tooltipAt(page, await place(page, "cpus", cpu2, inDelay)),
      /sensor-poll\[1467\]\s+run time\s+30\.\d ms/,
    );
    const delay = await place(page, "threads", firstLane, inDelay);
    assert.match(await tooltipAt(page, delay), /audio-mix\[1466\].*delay\s+29\.5 ms/s);
    const before = await page.locator("#cpus canvas").screenshot();
    await page.mouse.click(delay.x, delay.y);
    assert.match(await page.innerText("#selection"), /woken by\s+an interrupt on CPU 2/);
    await drawn(page);
    assert.notDeepEqual(await page.locator("#cpus canvas").screenshot(), before);
    await page.keyboard.press("Escape");
    assert.ok(await page.isHidden("#selection"));
  }));

test("a waker in text that does not mark interrupts is not given as certain", () => {
  const line = "a-7 [000] 10.005000: sched_waking: comm=b pid=8 prio=120 target_cpu=000";
  const trace = textTrace("unmarked", [[0, 7, "a"], line, [10, 8, "b"], [20, 0, "swapper/0", "S"]]);
  return visit(timeline(trace), async (page) => {
    const { x, y } = await place(page, "cpus", 0.5, 10.011);
    await page.mouse.click(x, y);
    assert.match(await page.innerText("#selection"), /woken by\s+a\[7\] or an interrupt on CPU 0/);
  });
});

test("a waker that is a task can be followed", () =>
  visit(
    samplePage,
    async (page) => {
      const { x, y } = await place(page, "cpus", cpu2, 70.7276);
      await page.mouse.click(x, y);
      assert.match(await page.innerText("#selection"), /^audio-mix\[1466\].*woken by\s+scen\[1464\] on CPU 1/s);
      await page.click("text=Go to the waker");
      assert.match(await page.innerText("#selection"), /^scen\[1464\]/);
    },
    { fragment: "#time=70.727,70.728" },
  ));

test("at any width each label is beside its value, and the selection takes no room from the lanes", () =>
  visit(samplePage, async (page) => {
    for (const width of [1500, 1000, 880, 640, 390]) {
      await page.setViewportSize({ width, height: 800 });
      await press(page, "Escape");
      const lanes = await page.locator("#threads").boundingBox();
      await find(page, "audio-mix");
      assert.deepEqual(await page.locator("#threads").boundingBox(), lanes);
      const card = await page.locator("#selection").boundingBox();
      assert.ok(card.x >= lanes.x + lanes.width || card.y >= lanes.y + lanes.height);
      const beside = await page.locator("#selection dt").evaluateAll((labels) =>
        labels.map((label) => {
          const [left, right] = [label, label.nextElementSibling].map((it) => it.getBoundingClientRect());
          return left.top === right.top && left.right <= right.left;
        }),
      );
      assert.ok(beside.length > 5 && beside.every(Boolean), `at ${width}`);
    }
  }));

test("the selection and the open incident follow to another thread", () =>
  visit(samplePage, async (page) => {
    await find(page, "audio-mix");
    assert.match(await page.innerText(".story.open"), /audio-mix/);
    await find(page, "rcu_preempt");
    assert.match(await selected(page), /^rcu_preempt/);
    assert.match(await page.innerText(".story.open .who"), /^rcu_preempt/);
  }));

test("a thread with no delay can be gone to as well", () => {
  const steps = [
    [0, 5, "a"],
    waking(1, "a-5", 6, "b"),
    [30, 6, "b", "S"],
    [31, 7, "c", "S"],
    [32, 0, "swapper/0", "S"],
  ];
  return visit(timeline(textTrace("undelayed.txt", steps)), async (page) => {
    await find(page, "b");
    assert.equal(await page.locator(".story.open").count(), 1);
    await find(page, "c");
    assert.equal(await selected(page), "c[7]");
    assert.equal(await page.locator(".story.open").count(), 0);
  });
});

test("a search that hides the waker ends on going there", () =>
  visit(
    samplePage,
    async (page) => {
      await clickAt(page, await place(page, "cpus", cpu2, 70.7276));
      await page.click("text=Go to the waker");
      assert.equal(await selected(page), "scen[1464]");
      assert.ok((await laneNames(page)).includes("scen[1464]"));
      assert.equal(await page.inputValue("#search"), "");
    },
    { fragment: "#time=70.727,70.728&find=audio" },
  ));
