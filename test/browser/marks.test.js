// The events that -e marks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { isFirefox } from "./browser.js";
import {
  clickAt,
  colourAt,
  eventLine,
  place,
  placeIn,
  press,
  reload,
  sample,
  selected,
  textTrace,
  timeline,
  tooltipAt,
  visit,
  waking,
} from "./harness.js";

test("selected events are marked", () =>
  visit(
    timeline(sample, ["-e", "irq:softirq_entry"]),
    async (page) => {
      const mark = await place(page, "cpus", 2, 70.724684906);
      assert.equal(await colourAt(page, mark), "ink");
      assert.match(await tooltipAt(page, mark), /70\.724684 irq:softirq_entry: vec=7 \[action=SCHED\]/);
    },
    { fragment: "#time=70.7246,70.7248" },
  ));

const [start, done] = ["scsi_dispatch_cmd_start: tag=1", "scsi_dispatch_cmd_done: tag=1"];
const diskPage = timeline(
  textTrace("disk.txt", [
    [0, 5, "reader"],
    eventLine(2, "reader-5", ".....", start),
    [3, 6, "bystander", "D"],
    eventLine(5, "bystander-6", "d.h1.", "scsi_dispatch_cmd_done: tag=0"),
    eventLine(7, "bystander-6", "d.h1.", done),
    waking(7.005, "bystander-6", 5, "reader", "d.h2."),
    [8, 5, "reader"],
    [10, 0, "swapper/0", "S"],
  ]),
  ["-e", "scsi_*"],
);
const whole = { fragment: "#time=10,10.01" };
const onMark = -7;

test("a click on a mark gives its text, in a CPU's lane and in a thread's", () =>
  visit(
    diskPage,
    async (page) => {
      for (const mark of [await place(page, "cpus", 3, 10.002), await placeIn(page, "reader[5]", 10.002, onMark)]) {
        await clickAt(page, mark);
        assert.equal(await page.innerText("#mark-text"), `10.002000 ${start}`);
        await clickAt(page, { x: mark.x, y: mark.y + 13 });
        assert.equal(await selected(page), "reader[5]");
      }
    },
    whole,
  ));

test("an interrupt's mark is in the lane of the thread that it woke, not of the one that it landed on", () =>
  visit(
    diskPage,
    async (page) => {
      const marked = async (name, time) => (await colourAt(page, await placeIn(page, name, time, onMark))) === "ink";
      assert.equal(await marked("bystander[6]", 10.007), false);
      assert.equal(await marked("reader[5]", 10.005), false);
      assert.equal(await marked("reader[5]", 10.007), true);
      await clickAt(page, await placeIn(page, "reader[5]", 10.007, onMark));
      assert.match(await page.innerText("#selection"), /woke reader\[5\], 5\.00 us later/);
    },
    whole,
  ));

test("the keys step through the marks, and one can be copied and linked to", () =>
  visit(
    diskPage,
    async (page) => {
      await page.focus("#cpus");
      await press(page, "m", "m", "m", "Shift+M", "Shift+M", "m", "m");
      await reload(page);
      await page.click("#copy-mark");
      await page.focus("#search");
      await press(page, "Control+v");
      assert.equal(await page.inputValue("#search"), `10.007000 ${done}`);
    },
    whole,
  ));

test("a tap near a mark gives its text", { skip: isFirefox && "its driver has no touch screen" }, () =>
  visit(
    diskPage,
    async (page) => {
      const { x, y } = await place(page, "cpus", 12, 10.002);
      await page.touchscreen.tap(x + 9, y);
      assert.equal(await page.innerText("#mark-text"), `10.002000 ${start}`);
    },
    { ...whole, hasTouch: true },
  ),
);
