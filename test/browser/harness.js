// What the tests share: one browser, the making of pages, and ways to look at one. TIMEHIST_BUILD names the build folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { drawn, launch, open } from "./browser.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const build = process.env.TIMEHIST_BUILD ?? join(root, "build");
export const sample = join(root, "test/data/sample.data");
export const folder = mkdtempSync(join(tmpdir(), "timehist-browser-"));
const browser = await launch();
after(() => browser.close());
process.on("exit", () => rmSync(folder, { recursive: true }));

/** @param {string} program @param {...string} words */
export function run(program, ...words) {
  return execFileSync(join(build, program), words, { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

let files = 0;
/** @param {string} input @param {string[]} words */
export function timeline(input, words = [], extension = "html") {
  const file = join(folder, `${++files}.${extension}`);
  run("timehist", "timeline", "-i", input, "-o", file, ...words);
  return file;
}

/** Runs `steps` on a fresh page, which must then have said nothing and asked for nothing. */
export async function visit(file, steps, options = {}) {
  const { page, faults } = await open(browser, file, options);
  try {
    await steps(page);
    await drawn(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

/** The seconds in view. */
export async function view(page) {
  await drawn(page);
  const [from, to] = /time=([\d.]+),([\d.]+)/
    .exec(await page.getAttribute("body", "data-view"))
    .slice(1)
    .map(Number);
  return { from, to, length: to - from };
}

/** Where a time is in a lane, in the window and in the pane's canvas. `share` runs down the canvas from 0 to 1. */
export async function place(page, pane, share, seconds) {
  const { from, length } = await view(page);
  const box = await page.locator(`#${pane} canvas`).boundingBox();
  const axis = await page.locator("#axis").boundingBox();
  const [x, y] = [axis.x + ((seconds - from) / length) * axis.width, box.y + (share < 1 ? share * box.height : share)];
  return { x, y, pane, inside: [Math.floor(x - box.x), Math.floor(y - box.y)] };
}

/** The name of the page's colour at a place, or the colour itself. */
export function colourAt(page, { pane, inside }) {
  return page.locator(`#${pane} canvas`).evaluate((canvas, [x, y]) => {
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, -x, -y);
    const hex = [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)].map((byte) => byte.toString(16).padStart(2, "0"));
    const names = ["waiting", "lane", "ink", "task0", "task1"];
    const style = getComputedStyle(document.body);
    return names.find((name) => style.getPropertyValue(`--${name}`) === `#${hex.join("")}`) ?? hex.join("");
  }, inside);
}

export async function tooltipAt(page, { x, y }) {
  await page.mouse.move(x, y);
  return page.innerText("#tooltip");
}

/** A text trace of one CPU. Each step is [milliseconds, tid, name, state of the thread before] or a line of its own. */
export function textTrace(name, steps) {
  let [tid, comm] = [0, "swapper/0"];
  const lines = steps.map((step) => {
    if (typeof step === "string") return step;
    const [time, next, nextComm, state = "R"] = step;
    const line =
      `${comm.padStart(16)}-${tid} [000] d..2. ${(10 + time / 1000).toFixed(6)}: sched_switch: prev_comm=${comm} ` +
      `prev_pid=${tid} prev_prio=120 prev_state=${state} ==> next_comm=${nextComm} next_pid=${next} next_prio=120`;
    [tid, comm] = [next, nextComm];
    return line;
  });
  writeFileSync(join(folder, name), `${lines.join("\n")}\n`);
  return join(folder, name);
}

// In the sample, audio-mix waits from 71.160516 to 71.189986 while sensor-poll holds CPU 2, the third of four lanes.
export const samplePage = timeline(sample);
export const inDelay = 71.185;
export const cpu2 = 2.5 / 4;
export const firstLane = 9;

/** A line for textTrace(): `running` wakes a thread. */
export function waking(time, running, tid, name, flags = "d..2.") {
  return eventLine(time, running, flags, `sched_waking: comm=${name} pid=${tid} prio=120 target_cpu=000`);
}

/** A line for textTrace(). `running` is as in "name-7". */
export function eventLine(time, running, flags, text) {
  return `${running.padStart(18)} [000] ${flags} ${(10 + time / 1000).toFixed(6)}: ${text}`;
}

/** @param {...string} words */
export function simulate(...words) {
  const file = join(folder, `${++files}.data`);
  run("timehist-simulate", "-o", file, ...words);
  return file;
}

/** The fields that the page puts in its address. */
export async function address(page) {
  await drawn(page);
  return Object.fromEntries(new URLSearchParams((await page.getAttribute("body", "data-view")).slice(1)));
}

export async function reload(page) {
  await drawn(page);
  await page.waitForFunction(() => location.hash === document.body.dataset.view);
  await page.reload();
  await page.waitForSelector("body[data-view]");
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await drawn(page);
}

export async function clickAt(page, { x, y }) {
  await page.mouse.click(x, y);
  await drawn(page);
}

/** Searches, and goes to the best match. */
export async function find(page, query) {
  await page.fill("#search", query);
  await press(page, "Enter");
}

/** The name of the selection, or "". */
export async function selected(page) {
  return (await page.isVisible("#selection")) ? page.textContent("#selection-title") : "";
}

/** What a pane writes when it is next drawn, such as the names of the lanes in sight, each with its height. */
export function textsIn(page, pane) {
  return page.locator(`#${pane} canvas`).evaluate(async (canvas) => {
    const context = canvas.getContext("2d");
    const texts = new Map();
    context.fillText = function (text, x, y, ...rest) {
      texts.set([text, x, y].join(), { text, y });
      CanvasRenderingContext2D.prototype.fillText.call(this, text, x, y, ...rest);
    };
    dispatchEvent(new Event("resize"));
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    delete context.fillText;
    return [...texts.values()].filter(({ y }) => y > 0 && y < canvas.clientHeight);
  });
}

/** The names of the threads' lanes that are in sight, from the top. */
export async function laneNames(page) {
  await drawn(page);
  return (await textsIn(page, "threads")).map(({ text }) => text).filter((text) => /\[\d+\]$/.test(text));
}

/** Where a time is in the lane of a thread that is in sight, `down` pixels below the lane's middle. */
export async function placeIn(page, name, seconds, down = 0) {
  await drawn(page);
  const lane = (await textsIn(page, "threads")).find(({ text }) => text === name);
  assert.ok(lane, `${name} is in sight`);
  return place(page, "threads", lane.y + down, seconds);
}
