// What lies under the pointer.
import { Source } from "./bins.js";
import { Kind, firstFrom } from "./data.js";
import { readyTimeOf, slicesOf, typeOf } from "./turns.js";

// A mark is a triangle at the top of its lane. These are in CSS pixels.
const markReach = { mouse: 5, touch: 14 };
const markDepth = 10;
// What is too narrow to point at counts from this far away.
const sliceReach = 2;

/** A place in a pane's lanes. */
export class Hit {
  /**
   * @param {import("./lanes.js").Pane} pane
   * @param {number} lane
   * @param {PointerEvent} event
   */
  constructor(pane, lane, { offsetX: x, offsetY: y, pointerType }) {
    this.pane = pane;
    this.trace = pane.state.trace;
    this.x = x;
    this.cursor = { ofCpus: pane.ofCpus, lane, time: pane.timeAt(x) };
    this.from = pane.timeAt(x - sliceReach);
    this.to = pane.timeAt(x + sliceReach);
    this.source = pane.sourceAt(lane, x);
    this.touch = pointerType === "touch";
    this.depth = y - pane.topOf(pane.rowAt(y));
  }

  /** The marks within reach to either side, in order. */
  get marks() {
    const marks = this.pane.marksOf(this.cursor.lane);
    const reach = this.touch ? markReach.touch : markReach.mouse;
    const [first, last] = [-reach, reach].map((dx) =>
      firstFrom(marks, this.trace.marks.time, this.pane.timeAt(this.x + dx)),
    );
    return marks.subarray(first, last);
  }

  /** The nearest mark, or -1. The lower part of a lane is left to the slice under it. */
  get mark() {
    if (this.depth > (this.touch ? 1.5 : 1) * markDepth) return -1;
    /** @param {number} mark */
    const distance = (mark) => Math.abs(this.trace.marks.time[mark] - this.cursor.time);
    return this.marks.reduce((best, mark) => (distance(best) <= distance(mark) ? best : mark), -1);
  }

  /** The slice whose run or delay is drawn here, or -1. Of several narrow ones, the longest wins. */
  get drawnSlice() {
    if (this.source !== Source.Slices) return -1;
    const { trace, pane, cursor } = this;
    const { begin, end, thread } = trace.slices;
    const indexes = slicesOf(trace, cursor);
    /** @param {number} i */
    const isDrawn = (i) => thread[i] > 0 && typeOf(trace, i) !== Kind.Unknown;
    const exact = indexes[firstFrom(indexes, end, cursor.time)];
    const isWide = pane.xOf(end[exact]) - pane.xOf(begin[exact]) > 3;
    if (isDrawn(exact) && isWide && cursor.time >= begin[exact]) return exact;
    let [best, longest] = [-1, -1];
    for (let at = firstFrom(indexes, end, this.from); at < indexes.length; at++) {
      const i = indexes[at];
      const start = cursor.ofCpus ? begin[i] : readyTimeOf(trace, i);
      if (start > this.to) break;
      const length = cursor.ofCpus ? end[i] - start : begin[i] - start;
      if (isDrawn(i) && length > longest) [best, longest] = [i, length];
    }
    return best;
  }

  /** That, or else the idle or unknown slice here, or the one after the sleep here, or -1. */
  get slice() {
    const { drawnSlice, trace, cursor } = this;
    if (drawnSlice >= 0 || this.source !== Source.Slices) return drawnSlice;
    const { begin, end, left } = trace.slices;
    const indexes = slicesOf(trace, cursor);
    const at = firstFrom(indexes, end, cursor.time);
    const i = indexes[at] ?? -1;
    const waits = cursor.time >= left[i] || (Number.isNaN(left[i]) && at > 0);
    return cursor.time >= begin[i] || (!cursor.ofCpus && waits) ? i : -1;
  }
}

/**
 * Undefined over the names, and where there is no lane.
 * @param {import("./lanes.js").Pane} pane
 * @param {PointerEvent} event
 */
export function hitAt(pane, event) {
  const lane = pane.laneAt(event.offsetY);
  return lane === undefined || event.offsetX < pane.left ? undefined : new Hit(pane, lane, event);
}
