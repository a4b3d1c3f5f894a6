// The strip that shows the whole trace, and the time axis under it.
import { byId } from "./dom.js";
import { durationText, ticksOf } from "./format.js";
import { prepareCanvas } from "./pixels.js";

/**
 * @param {import("./state.js").State} state
 * @param {import("./pixels.js").Theme} theme
 */
export function drawOverview({ trace: { report }, from, to, story }, { css }) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId("overview"));
  const context = prepareCanvas(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const half = height / 2;
  const { busy, unknown, delay } = report.overview;
  const [worst, busiest] = [Math.max(...delay, 1), Math.max(...busy, 1)];
  byId("overview-use").textContent = `CPU use, up to ${busiest}%`;
  byId("overview-delay").textContent = worst > 1 ? `delay, up to ${durationText(worst)}` : "no delays";
  context.fillStyle = css.lane;
  context.fillRect(0, 0, width, height);
  for (let x = 0; x < width; x++) {
    const first = Math.floor((x * busy.length) / width);
    const last = Math.max(Math.floor(((x + 1) * busy.length) / width), first + 1);
    const used = Math.ceil((Math.max(...busy.slice(first, last)) / busiest) * (half - 1));
    context.fillStyle = css.others;
    context.fillRect(x, half - used, 1, used);
    const late = Math.round((Math.max(...delay.slice(first, last)) / worst) * (half - 2));
    context.fillStyle = css.waiting;
    context.fillRect(x, height - late, 1, late);
    context.fillStyle = css.faint;
    for (let y = 5 - (x % 6); y < (half * unknown[first]) / 100; y += 6) context.fillRect(x, y, 1, 1);
  }

  const [begin, end] = report.window;
  const left = ((from - begin) / (end - begin)) * width;
  const shown = Math.max(((to - from) / (end - begin)) * width, 2);
  context.fillStyle = `${css.paper}66`;
  context.fillRect(0, 0, left, height);
  context.fillRect(left + shown, 0, width, height);
  context.fillStyle = css.ink;
  for (const repeat of report.stories[story]?.repeats ?? []) {
    const [start, stop] = repeat.time.map((time) => ((time - begin) / (end - begin)) * width);
    context.fillRect(start, height - 3, Math.max(stop - start, 2), 3);
  }
  context.strokeStyle = css.ink;
  context.lineWidth = 1.5;
  context.strokeRect(Math.min(left + 0.75, width - 2), 0.75, shown - 1.5, height - 1.5);
}

/**
 * @param {import("./state.js").State} state
 * @param {import("./pixels.js").Theme} theme
 */
export function drawAxis({ trace: { report }, from, to }, { css, font }) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId("axis"));
  const context = prepareCanvas(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  byId("view-length").textContent = `${durationText(to - from)} in view`;
  context.font = `11px ${font}`;
  const room = context.measureText(`${report.origin[0]}.000000000 s`).width;
  for (const { time, label } of ticksOf(report.origin, from, to, Math.max(width / room, 1))) {
    const x = Math.round(((time - from) / (to - from)) * width);
    context.fillStyle = css.asleep;
    context.fillRect(x, 11, 1, height - 13);
    context.fillStyle = css.faint;
    if (x + context.measureText(`${label} s`).width + 4 < width) context.fillText(`${label} s`, x + 4, 18);
  }
}
