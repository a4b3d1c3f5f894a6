// Which slices a page holds, and what it shows in place of the others.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  colourAt,
  firstLane,
  find,
  laneNames,
  place,
  placeIn,
  press,
  run,
  selected,
  simulate,
  textsIn,
  timeline,
  tooltipAt,
  view,
  visit,
} from "./harness.js";

/** The page's slices as its own script unpacks them, in the terms of the rows. */
async function slicesOf(file) {
  const probe = `${file}.probe.html`;
  writeFileSync(probe, readFileSync(file, "utf8").replace("new State(await loadTrace())", "(window.state = $&)"));
  let found;
  await visit(probe, async (page) => {
    found = await page.evaluate(() => {
      const { slices: s, labels, threads, report } = window.state.trace;
      const origin = report.origin[0] * 1e9 + report.origin[1];
      const known = (value) => (value >= 0 ? value : null);
      const rows = [...s.kind.keys()]
        .filter((i) => (s.kind[i] & 7) < 3 && s.thread[i] !== 0)
        .map((i) =>
          [
            origin + s.end[i],
            s.cpu[i],
            threads[s.thread[i]].pid || threads[s.thread[i]].tid,
            threads[s.thread[i]].tid,
            labels.name[s.label[i]],
            labels.prio[s.label[i]],
            String.fromCharCode(s.state[i]).replace("+", "R+"),
            known(s.begin[i] - s.left[i]),
            known(s.begin[i] - s.ready[i]),
            s.kind[i] & 3 ? null : s.end[i] - s.begin[i],
            s.waker[i] ? threads[labels.thread[s.waker[i]]].tid : null,
          ].join(),
        );
      return { rows, stretches: report.stretches.map((stretch) => stretch.map((time) => origin + time)) };
    });
  });
  return found;
}

const simulated = simulate(
  "--cpus=6",
  "--threads=40",
  "--events=30000",
  "--short-lived=1500",
  "--odd-names",
  "--irq-events",
);
const columns = ["time_ns", "cpu", "pid", "tid", "comm", "prio", "state", "wait_ns", "delay_ns", "run_ns", "waker_tid"];
const rows = run("timehist", "-i", simulated, "--format", "json")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const rowText = (row) => columns.map((column) => row[column]).join();

test("every slice in the page equals its row", async () => {
  assert.deepEqual((await slicesOf(timeline(simulated))).rows, rows.filter(({ tid }) => tid !== 0).map(rowText));
});

test("past the limit it keeps the incidents in full, summarises the rest and says so", async () => {
  const file = timeline(simulated, ["--max-slices", "1000"]);
  const { rows: kept, stretches } = await slicesOf(file);
  const inFull = (time) => stretches.some(([begin, end]) => begin <= time && time <= end);
  const inside = rows.filter((row) => row.tid !== 0 && inFull(row.time_ns)).map(rowText);
  assert.ok(inside.length > 200 && kept.length < rows.length / 2);
  assert.deepEqual(
    inside.filter((row) => !kept.includes(row)),
    [],
  );
  const [worst] = JSON.parse(run("timehist", "why", "-i", simulated, "--format", "json")).stories;
  assert.ok(stretches.some(([begin, end]) => end >= worst.worst_at_ns && begin <= worst.worst_at_ns + worst.worst_ns));

  const outside = rows.find(
    (row, i) => i > 200 && !rows.slice(i - 100, i + 100).some(({ time_ns }) => inFull(time_ns)),
  );
  await visit(file, async (page) => {
    await page.keyboard.press("0");
    assert.match(await tooltipAt(page, await place(page, "cpus", 0.1, outside.time_ns / 1e9)), /Summarised/);
    assert.match(await page.innerText("#summary-note"), /summarised/);
    assert.match(await page.textContent("#trace"), /\d+ of them in full/);
  });
});

const crowd = simulate("--cpus=2", "--threads=140", "--short-lived=0", "--events=60000");
const crowdPage = timeline(crowd, ["--max-slices", "2000"]);

test("no lane is blank where its slices are left out", () =>
  visit(crowdPage, async (page) => {
    await press(page, "0", "PageDown", "PageDown", "PageDown", "PageDown");
    const { from, length } = await view(page);
    const lanes = await laneNames(page);
    const start = await placeIn(page, lanes[1], from + length * 0.1);
    // In each lane, the widest run of columns that have nothing in them.
    const blanks = await page.locator("#threads canvas").evaluate((canvas, [left, middle]) => {
      const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", { willReadFrequently: true });
      context.drawImage(canvas, 0, 0);
      return Array.from({ length: 20 }, (_, lane) => {
        const pixels = new Uint32Array(context.getImageData(left, middle - 8 + 22 * lane, 600, 16).data.buffer);
        let [blank, widest] = [0, 0];
        for (let x = 0; x < 600; x++) {
          const column = new Set(Array.from({ length: 16 }, (__, y) => pixels[600 * y + x]));
          blank = column.size === 1 && (pixels[x] & 0xff0000) > 0xe00000 ? blank + 1 : 0;
          widest = Math.max(widest, blank);
        }
        return widest;
      });
    }, start.inside);
    assert.ok(Math.max(...blanks) < 10, `${blanks}`);
    const told = [];
    for (let dx = 0; dx < 600; dx += 60) told.push(await tooltipAt(page, { x: start.x + dx, y: start.y }));
    assert.ok(told.every(Boolean) && told.some((text) => text.startsWith("Left out")));
  }));

test("past the limit, a jump to any thread's worst delay finds its slice", () =>
  visit(crowdPage, async (page) => {
    const { latency } = JSON.parse(run("timehist", "latency", "-i", crowd, "--format", "json", "--top", "500"));
    for (const { tid, comm, max_ns } of latency.filter((_, i) => i % 15 === 0)) {
      await find(page, `${tid}`);
      assert.equal(await selected(page), `${comm}[${tid}]`);
      const { from, length } = await view(page);
      assert.ok(length * 1e9 > max_ns && length * 1e9 < 2.3 * max_ns);
      const middle = await placeIn(page, `${comm}[${tid}]`, from + length / 2, -7);
      assert.equal(await colourAt(page, middle), "waiting");
      assert.match(await tooltipAt(page, middle), /waiting since/);
    }
  }));

test("past the limit, each repeat of an incident has its thread's slices", () =>
  visit(crowdPage, async (page) => {
    const repeats = page.locator(".story.open .times button");
    assert.ok((await repeats.count()) > 20);
    for (let i = 0; i < (await repeats.count()); i += 12) {
      await repeats.nth(i).click();
      const { from, length } = await view(page);
      const [victim] = await laneNames(page);
      assert.ok(
        (await tooltipAt(page, await placeIn(page, victim, from + length / 2))).startsWith(victim),
        `repeat ${i}`,
      );
    }
  }));

test("short delays that are far apart each keep every lane around them", async () => {
  const input = simulate("--cpus=4", "--threads=8", "--events=200000");
  const { stretches, rows: kept } = await slicesOf(timeline(input, ["--max-slices", "20000"]));
  assert.ok(kept.length <= 20000);
  for (const { max_ns, max_at_ns } of JSON.parse(run("timehist", "latency", "-i", input, "--format", "json")).latency) {
    assert.ok(stretches.some(([begin, end]) => begin <= max_at_ns - max_ns && max_at_ns <= end));
  }
});

test("a column of the summary is never stretched to look like a slice", async () => {
  const { stretches } = await slicesOf(crowdPage);
  const gaps = stretches.slice(1).map(([begin], i) => [stretches[i][1], begin]);
  const [from, to] = gaps.reduce((a, b) => (a[1] - a[0] > b[1] - b[0] ? a : b));
  const middle = (from + to) / 2e9;
  await visit(
    crowdPage,
    async (page) => assert.ok((await textsIn(page, "cpus")).some(({ text }) => text === "left out")),
    { fragment: `#time=${middle.toFixed(9)},${(middle + 1e-7).toFixed(9)}` },
  );
});

test("a thread whose exit is left out is not said to lack data after it", () =>
  visit(timeline(simulated, ["--max-slices", "200"]), async (page) => {
    await press(page, "0", ...Array(6).fill("PageDown"));
    const { from, length } = await view(page);
    const { x, y } = await place(page, "threads", firstLane, from + 0.98 * length);
    const told = [];
    for (let lane = 0; lane < 16; lane++) told.push(await tooltipAt(page, { x, y: y + 22 * lane }));
    assert.ok(told.includes(""));
    assert.doesNotMatch(told.join(), /is missing/);
  }));
