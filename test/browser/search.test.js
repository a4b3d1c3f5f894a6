// Finding threads, and the names that they go by.
import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn } from "./browser.js";
import {
  find,
  laneNames,
  run,
  samplePage,
  simulate,
  selected,
  textTrace,
  textsIn,
  timeline,
  visit,
  waking,
} from "./harness.js";

test("search finds threads by name or id, and Enter goes to the worst delay", () =>
  visit(samplePage, async (page) => {
    for (const [query, found] of [
      ["KWORKER", "5 threads"],
      ["nobody", "0 threads"],
      ["2:1[54", "1 thread"],
    ]) {
      await page.fill("#search", query);
      await drawn(page);
      assert.match(await page.innerText("#thread-count"), new RegExp(`^${found} found`));
    }
    await page.keyboard.press("Enter");
    assert.match(await page.innerText("#selection"), /kworker\/2:1\[54\].*delay\s+17\.5 ms/s);
  }));

test("names stay text, in the page and in the picture", async () => {
  const names = ["</script><b>x", "<!--<script>", '"><img src=x>', "&amp;{title}", "]]></text>", "\x1b[2J\uffff"];
  const turns = [...names, ...names, ...names].map((name, i) => [5 * i, 100 + (i % names.length), name]);
  const trace = textTrace("<img src=x>{0}.txt", turns);
  const shown = names.map((name, i) => `${name.replace("\x1b", "\\x1b")}[${100 + i}]`);
  await visit(timeline(trace), async (page) => {
    assert.equal(await page.innerText("h1"), "<img src=x>{0}.txt");
    assert.deepEqual(await page.locator(".story .who").allTextContents(), [shown[0]]);
    const story = await page.textContent(".story");
    assert.ok(shown.slice(1).some((name) => story.includes(name)));
    await page.click("role=tab[name='Latency']");
    assert.deepEqual((await page.locator("tbody b").allTextContents()).sort(), [...shown].sort());
    assert.equal(await page.locator("img").count(), 0);
  });
  await visit(timeline(trace, [], "svg"), async (page) => {
    const texts = await page.evaluate(() => [...document.querySelectorAll("text")].map((text) => text.textContent));
    for (const label of shown) assert.ok(texts.includes(label.replace("\uffff", "\ufffd")), label);
    assert.equal(await page.evaluate(() => document.querySelectorAll("parsererror, script").length), 0);
  });
});

// Each waits for the one before, which runs for less than its own predecessor: the exact matches have the least delay.
const threads = [
  [900, "hog"],
  [2, "pool"],
  [24, "name"],
  [7, "app"],
  [240, "pool 24"],
  [771, "name 2"],
  [772, "app-worker"],
  [773, "name"],
];
const queue = [
  [0, ...threads[0]],
  ...threads.slice(1).map(([tid, name]) => waking(1, "hog-900", tid, name)),
  ...threads.slice(1).map(([tid, name], i) => [5 + i, tid, name, "S"]),
  [20, 0, "swapper/0", "S"],
];

test("an exact tid or name comes before a match with a worse delay", () =>
  visit(timeline(textTrace("queue.txt", queue)), async (page) => {
    for (const [query, thread] of [
      ["24", "name[24]"],
      ["2", "pool[2]"],
      ["7", "app[7]"],
      ["pool", "pool[2]"],
      ["APP", "app[7]"],
      ["name", "name[773]"],
      ["name[24]", "name[24]"],
    ]) {
      await find(page, query);
      assert.equal(await selected(page), thread, query);
    }
  }));

test("a process's id finds its main thread first, and then its other threads", () => {
  const input = simulate("--cpus=2", "--threads=40", "--events=4000");
  const { latency } = JSON.parse(run("timehist", "latency", "-i", input, "--format", "json"));
  const worker = latency.find(({ pid }, i) => latency.slice(i + 1).some(({ tid }) => tid === pid));
  const main = latency.find(({ tid }) => tid === worker.pid);
  return visit(timeline(input), async (page) => {
    await find(page, `${main.tid}`);
    assert.equal(await selected(page), `${main.comm}[${main.tid}]`);
    assert.ok((await laneNames(page)).includes(`${worker.comm}[${worker.tid}]`));
    await find(page, `${worker.comm}[${worker.tid}/${worker.pid}]`);
    assert.deepEqual(await laneNames(page), [`${worker.comm}[${worker.tid}]`]);
  });
});

test("part of a tid or of a label gives the matches so far", () =>
  visit(timeline(textTrace("queue.txt", queue)), async (page) => {
    for (const [query, lanes] of [
      ["77", ["name[773]", "app-worker[772]", "name 2[771]"]],
      ["name[", ["name[773]", "name[24]"]],
      ["name[77", ["name[773]"]],
      ["40]", ["pool 24[240]"]],
    ]) {
      await page.fill("#search", query);
      assert.deepEqual(await laneNames(page), lanes, query);
    }
  }));

test("a renamed thread has one name, and is found by either", () => {
  const steps = [
    [0, 5, "hog"],
    waking(1, "hog-5", 8, "old"),
    [10, 8, "old"],
    [20, 5, "hog"],
    [21, 8, "new"],
    [22, 5, "hog"],
  ];
  return visit(timeline(textTrace("renamed.txt", steps)), async (page) => {
    for (const query of ["old", "old[8]", "old[", "new", "new[8]"]) {
      await find(page, query);
      assert.deepEqual([await selected(page), ...(await laneNames(page))], ["new[8]", "new[8]"], query);
    }
    assert.match(await page.innerText("#selection"), /name at the time\s+old/);
    const captions = (await textsIn(page, "cpus")).map(({ text }) => text);
    assert.ok(captions.includes("new") && !captions.includes("old"));
  });
});
