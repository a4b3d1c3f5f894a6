// What the page says where the recording has no data.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  clickAt,
  eventLine,
  firstLane,
  place,
  placeIn,
  textTrace,
  timeline,
  tooltipAt,
  visit,
  waking,
} from "./harness.js";

test("lost events are no idle time, and the page warns of them", () => {
  const steps = [
    [0, 5, "a"],
    [10, 0, "swapper/0", "S"],
    "<idle>-0 [000] d.h2. 10.014000: sched_waking: comm=a pid=5 prio=120 target_cpu=000",
    [19, 5, "a"],
    "CPU:0 [LOST 7 EVENTS]",
    [30, 6, "b", "S"],
    [40, 5, "a"],
  ];
  return visit(
    timeline(textTrace("lost.txt", steps)),
    async (page) => {
      assert.match(await tooltipAt(page, await place(page, "cpus", 0.5, 10.015)), /^idle/);
      assert.match(await tooltipAt(page, await place(page, "cpus", 0.5, 10.025)), /^No data.*7 events lost on CPU 0/s);
      assert.match(
        await tooltipAt(page, await placeIn(page, "a[5]", 10.025)),
        /^No data.*what a\[5\] did.*7 events lost/s,
      );
      // The delay is known, though the slice after it is not.
      assert.match(
        await tooltipAt(page, await place(page, "threads", firstLane, 10.015)),
        /^a\[5\]\s+waiting since\s+10\.014000\s+delay\s+5\.00 ms/,
      );
      await page.click("#warning-count");
      assert.match(await page.innerText("#trace"), /7 events lost/);
    },
    { fragment: "#time=10,10.04" },
  );
});

test("a missing switch and a missing wake-up are each named", () => {
  const stranger =
    "sched_switch: prev_comm=x prev_pid=9 prev_prio=120 prev_state=S ==> next_comm=b next_pid=6 next_prio=120";
  const steps = [
    [0, 5, "a"],
    waking(1, "a-5", 6, "b"),
    [10, 6, "b", "S"],
    eventLine(20, "x-9", "d..2.", stranger),
    [30, 5, "a", "S"],
    [40, 0, "swapper/0", "S"],
  ];
  return visit(
    timeline(textTrace("broken.txt", steps)),
    async (page) => {
      const onCpu = await tooltipAt(page, await place(page, "cpus", 0.5, 10.015));
      assert.match(onCpu, /^No data.*who ran on CPU 0.*a switch is missing on CPU 0, with no loss reported/s);
      assert.match(await tooltipAt(page, await placeIn(page, "b[6]", 10.015)), /^No data.*a switch is missing/s);
      const asleep = await placeIn(page, "a[5]", 10.015);
      assert.match(await tooltipAt(page, asleep), /^No data.*when a\[5\] woke.*its wake-up is missing/s);
      await clickAt(page, asleep);
      assert.match(await page.innerText("#selection"), /unknown because\s+its wake-up is missing/);
    },
    { fragment: "#time=10,10.04" },
  );
});

test("a recording with no wake-ups says so", () => {
  const steps = [
    [0, 5, "a"],
    [10, 6, "b", "S"],
    [20, 5, "a", "S"],
    [30, 0, "swapper/0", "S"],
  ];
  return visit(
    timeline(textTrace("switches.txt", steps)),
    async (page) => {
      assert.match(await tooltipAt(page, await placeIn(page, "a[5]", 10.015)), /the recording has no wake-up events/);
      assert.match(await tooltipAt(page, await placeIn(page, "b[6]", 10.005)), /had not been seen yet/);
    },
    { fragment: "#time=10,10.03" },
  );
});
