// Moves the selection with the keys: from lane to lane, and along a lane's slices or marks.
import { firstFrom } from "./data.js";
import { readyTimeOf, sliceNear, slicesOf } from "./turns.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./lanes.js").Pane} Pane */

/**
 * The selection's place in a pane. If that is out of sight, it starts anew in the top lane and the middle of the view.
 * @param {Pane} pane
 * @returns {import("./state.js").Cursor & {fresh: boolean} | undefined}
 */
function cursorIn(pane) {
  const { cursor, selectedLanes, from, to } = pane.state;
  const time = cursor && cursor.time >= from && cursor.time <= to ? cursor.time : (from + to) / 2;
  const [top, bottom] = pane.rowsInSight;
  const row = pane.lanes.indexOf((pane.ofCpus ? selectedLanes.cpu : selectedLanes.thread) ?? -1);
  const fresh = row < 0 || row + 1 <= top || row >= bottom;
  const lane = pane.lanes.at(fresh ? Math.min(Math.round(top), pane.lanes.length - 1) : row);
  return lane === undefined ? undefined : { ofCpus: pane.ofCpus, lane, time, fresh };
}

/**
 * Pans only if a time is out of view.
 * @param {State} state
 * @param {number} time
 */
function keepInView(state, time) {
  const share = (time - state.from) / (state.to - state.from);
  if (share < 0 || share > 1) state.pan(share - 0.5);
}

/**
 * Selects what the next lane up or down has at the cursor's time. The CPUs' lanes and the threads' are one list.
 * @param {Pane[]} panes From top to bottom.
 * @param {Pane} pane The one that the keys act on.
 * @param {number} step 1 or -1, or 0 to stay in the lane.
 */
export function stepLane(panes, pane, step) {
  const { state } = pane;
  const start = cursorIn(pane);
  const row = start ? pane.lanes.indexOf(start.lane) + (start.fresh ? 0 : step) : -1;
  const target = pane.lanes[row] === undefined ? panes[panes.indexOf(pane) + step] : pane;
  const lane = target === pane ? pane.lanes[row] : target?.lanes.at(step > 0 ? 0 : -1);
  if (lane === undefined) return;
  const cursor = { ofCpus: target.ofCpus, lane, time: start?.time ?? (state.from + state.to) / 2 };
  const slice = sliceNear(state.trace, cursor, cursor.time);
  const { begin, end, left } = state.trace.slices;
  const since = cursor.ofCpus ? begin[slice] : left[slice] >= 0 ? left[slice] : readyTimeOf(state.trace, slice);
  state.select(cursor, { slice: since <= state.to && end[slice] >= state.from ? slice : -1 });
  target.element.focus({ preventScroll: true });
}

/**
 * @param {Pane} pane
 * @param {number} step 1 or -1.
 */
export function stepSlice(pane, step) {
  const { state } = pane;
  const start = cursorIn(pane);
  if (!start) return;
  const { begin, end } = state.trace.slices;
  const indexes = slicesOf(state.trace, start);
  const at = start.fresh ? -1 : indexes.indexOf(state.slice);
  const slice = at < 0 ? sliceNear(state.trace, start, start.time) : (indexes[at + step] ?? state.slice);
  if (slice < 0) return;
  const [first, last] = [Math.max(begin[slice], state.from), Math.min(end[slice], state.to)];
  const time = first <= last ? (first + last) / 2 : begin[slice] + Math.min(end[slice] - begin[slice], 1);
  state.select({ ...start, time }, { slice });
  keepInView(state, time);
}

/**
 * Goes along the marks of the cursor's lane. If it has none, this goes through them all, on the CPUs' lanes.
 * @param {Pane} pane
 * @param {number} step 1 or -1.
 */
export function stepMark(pane, step) {
  const { state } = pane;
  const { time, cpu } = state.trace.marks;
  const start = cursorIn(pane);
  const own = start && state.laneMarks.of(start).length > 0 ? start : undefined;
  const marks = own ? state.laneMarks.of(own) : Uint32Array.from(time.keys());
  const at = marks.indexOf(state.mark);
  const next = firstFrom(marks, time, start?.time ?? state.from);
  const mark = marks[Math.min(Math.max(at >= 0 ? at + step : step > 0 ? next : next - 1, 0), marks.length - 1)];
  if (mark === undefined) return;
  state.select({ ofCpus: true, lane: cpu[mark], ...own, time: time[mark] }, { mark });
  keepInView(state, time[mark]);
}
