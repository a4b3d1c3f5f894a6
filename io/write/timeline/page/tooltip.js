// Tells what the pointer is over.
import { Source } from "./bins.js";
import { blockedState, threadText } from "./data.js";
import { describeMissing, describeSlice, markText } from "./describe.js";
import { byId, make, makeList } from "./dom.js";
import { capitalised, counted, durationText, timeText } from "./format.js";
import { hitAt } from "./hits.js";
import { lossText, missingIn } from "./missing.js";
import { workAt } from "./work.js";

/** @typedef {import("./hits.js").Hit} Hit */

const mostMarksTold = 4;

/** @param {Hit} hit */
function tellOfSummary({ trace, source, cursor, from, to }) {
  const loss = lossText(trace, from, to, cursor.ofCpus ? cursor.lane : undefined);
  return [
    make("b", "", source === Source.Summary ? "Summarised" : "Left out"),
    ...(loss ? [make("p", "", `${capitalised(loss)}.`)] : []),
    make("p", "", "The trace has too many slices for one page. Make one with --time or a higher --max-slices."),
  ];
}

/** @param {Hit} hit */
function tellOfSlice({ trace, cursor: { ofCpus, lane, time }, from, to, slice, drawnSlice }) {
  const missing = missingIn(trace, { ofCpus, lane }, from, to);
  if (missing && drawnSlice < 0 && (slice < 0 || (missing.begin <= time && time <= missing.end))) {
    const { title, pairs } = describeMissing(trace, missing);
    return [make("b", "", title), makeList(pairs)];
  }
  if (slice < 0) return [];
  const { title, pairs } = describeSlice(trace, slice, ofCpus);
  const { left, ready, begin, leftIn } = trace.slices;
  if (!ofCpus && time < ready[slice] && left[slice] < ready[slice]) {
    const sleep = leftIn[slice] === blockedState ? "blocked" : "asleep";
    pairs.unshift([`${sleep} for`, durationText(ready[slice] - left[slice])]);
  } else if (!ofCpus && ready[slice] <= time && time < begin[slice]) {
    pairs.unshift(["waiting since", timeText(trace.report.origin, ready[slice])]);
  }
  const content = [make("b", "", title), makeList(pairs)];
  if (!missing || pairs.some(([, text]) => text.endsWith(missing.why))) return content;
  return [...content, make("p", "", `No data for ${durationText(missing.end - missing.begin)} here: ${missing.why}.`)];
}

/** @param {Hit} hit */
function tellOfHit(hit) {
  const { trace, cursor, marks } = hit;
  const work = cursor.ofCpus ? [] : workAt(trace, cursor.lane, cursor.time);
  const more = marks.length - mostMarksTold;
  return [
    ...(hit.source === Source.Slices ? tellOfSlice(hit) : tellOfSummary(hit)),
    ...work.map((line) => make("p", "", `in ${line}`)),
    ...Array.from(marks.subarray(0, mostMarksTold), (mark) => make("p", "", `▼ ${markText(trace, mark)}`)),
    ...(more > 0 ? [make("p", "faint", `and ${counted(more, "more event")}`)] : []),
  ];
}

/**
 * The lane may have had to squeeze the name.
 * @param {import("./data.js").Trace} trace
 * @param {number} lane
 */
function tellOfThread({ threads }, lane) {
  const { worst } = threads[lane];
  const hint = worst >= 0 ? `Click for its worst delay, ${durationText(worst)}.` : "No delay of it was measured.";
  return [make("b", "", threadText(threads[lane])), make("p", "", hint)];
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * @param {import("./lanes.js").Pane} pane
 * @param {PointerEvent} event
 */
export function showTooltip(pane, event) {
  const { clientX, clientY, offsetY } = event;
  const hit = hitAt(pane, event);
  const thread = pane.ofCpus ? 0 : pane.laneAt(offsetY);
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(...(hit ? tellOfHit(hit) : thread ? tellOfThread(pane.state.trace, thread) : []));
  pane.canvas.style.cursor = (hit ? hit.mark >= 0 : thread) ? "pointer" : "";
  tooltip.hidden = !tooltip.hasChildNodes();
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(Math.min(clientX + 14, innerWidth - width - 4), 0)}px`;
  tooltip.style.top = `${clientY + 18 + height < innerHeight ? clientY + 18 : Math.max(clientY - height - 10, 0)}px`;
}
