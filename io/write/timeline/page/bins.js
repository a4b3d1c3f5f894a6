// Sums one lane's slices into columns of pixels, so that drawing costs the same at any zoom.
import { Kind, blockedState, firstFrom } from "./data.js";

/** Where a pixel's figures come from. */
export const Source = { Slices: 0, Summary: 1, LeftOut: 2 };
// A column of the summary that is wider than this, in CSS pixels, would pass for one long slice.
const widestColumn = 24;

/** Each array holds, for each pixel, the share of it that was spent in that way. */
export class Bins {
  /**
   * @param {Pick<import("./state.js").State, "trace" | "from" | "to" | "vivid">} range
   * @param {number} width
   */
  constructor({ trace, from, to, vivid }, width) {
    this.trace = trace;
    this.from = from;
    this.to = to;
    this.vivid = vivid;
    this.width = width;
    this.scale = width / (to - from);
    const shares = () => new Float64Array(width);
    this.running = shares();
    this.runningPale = shares();
    this.waiting = shares();
    this.blocked = shares();
    this.asleep = shares();
    this.unknown = shares();
    this.notable = shares();
    /** Who ran most, vivid threads in the first half and pale ones in the second, by a running majority vote. */
    this.owner = new Uint32Array(2 * width);
    this.lead = new Float64Array(2 * width);
    /** The slices that are wide enough to tell apart. @type {number[]} */
    this.wide = [];
    this.source = new Uint8Array(width).fill(Source.LeftOut);
    for (const [begin, end] of trace.report.stretches) this.know(begin, end);
    /** The sources of a lane that has no slices beyond the stretches. */
    this.commonSource = this.source.slice();
    this.whole = !this.source.includes(Source.LeftOut);
    const [first, last] = trace.report.window;
    this.showsSummary = ((last - first) / trace.summary.columns) * this.scale <= widestColumn * devicePixelRatio;
  }

  /**
   * Notes that the lane's slices tell all of this time. Beyond the stretches, those that follow with no break do.
   * @param {number} begin
   * @param {number} end
   */
  know(begin, end) {
    if (!((end - begin) * this.scale >= 0.5)) return;
    const { window } = this.trace.report;
    // The pixels at either end may reach past the trace.
    const from = begin <= window[0] ? 0 : Math.round((begin - this.from) * this.scale);
    const to = end >= window[1] ? this.width : Math.round((end - this.from) * this.scale);
    if (begin < window[1] && from < to && to > 0) this.source.fill(Source.Slices, Math.max(from, 0), to);
  }

  startLane() {
    this.clear();
    // Nothing else clears these, so a bad delay shows even in a pixel whose other slices are left out.
    this.notable.fill(0);
    this.source.set(this.commonSource);
    this.wide = [];
  }

  clear(from = 0, to = this.width) {
    for (const shares of [this.running, this.runningPale, this.waiting, this.blocked, this.asleep, this.unknown]) {
      shares.fill(0, from, to);
    }
  }

  /**
   * This runs millions of times a frame, so it is kept small enough to be inlined.
   * @param {Float64Array} shares
   * @param {number} begin
   * @param {number} end
   * @param {number} voter A thread, or 0.
   */
  add(shares, begin, end, voter) {
    const from = (begin - this.from) * this.scale;
    const length = (end - begin) * this.scale;
    if (length >= 1) return this.addWide(shares, from, from + length, voter);
    const x = Math.floor(from + length / 2);
    if (!(x >= 0 && x < this.width)) return;
    shares[x] += length;
    if (voter !== 0) this.vote(shares === this.running ? x : x + this.width, voter, length);
  }

  /**
   * Whole pixels give it sharp edges.
   * @param {Float64Array} shares
   * @param {number} from
   * @param {number} to
   * @param {number} voter
   */
  addWide(shares, from, to, voter) {
    for (let x = Math.max(Math.round(from), 0), last = Math.min(Math.round(to), this.width); x < last; x++) {
      shares[x] += 1;
      if (voter !== 0) this.vote(shares === this.running ? x : x + this.width, voter, 1);
    }
  }

  /**
   * @param {number} place
   * @param {number} thread
   * @param {number} share
   */
  vote(place, thread, share) {
    const lead = this.lead[place] + (this.owner[place] === thread ? share : -share);
    if (lead < 0) this.owner[place] = thread;
    this.lead[place] = Math.abs(lead);
  }

  /** @param {number} x The summary's column there; the right edge gives one past the last. */
  columnAt(x) {
    const [first, last] = this.trace.report.window;
    const { columns } = this.trace.summary;
    const share = Math.max((this.from + x / this.scale - first) / (last - first), 0);
    return Math.min(Math.floor(share * columns + 1e-6), columns);
  }

  /**
   * Empties each pixel that the slices do not tell, and calls back with the summary's columns that it covers.
   * @param {Uint32Array | undefined} cells The lane's summary, if it has one.
   * @param {(cells: Uint32Array, x: number, column: number, weight: number) => void} addColumn
   */
  forSummary(cells, addColumn) {
    const { source } = this;
    for (let from = 0, to = 0; (from = source.indexOf(Source.LeftOut, to)) >= 0;) {
      to = source.indexOf(Source.Slices, from);
      if (to < 0) to = this.width;
      this.clear(from, to);
      if (!cells || !this.showsSummary) continue;
      source.fill(Source.Summary, from, to);
      for (let x = from; x < to; x++) {
        this.lead[x] = this.lead[x + this.width] = 0;
        const begin = Math.min(this.columnAt(x), this.trace.summary.columns - 1);
        const end = Math.max(this.columnAt(x + 1), begin + 1);
        for (let column = begin; column < end; column++) addColumn(cells, x, column, 1 / (end - begin));
      }
    }
  }

  /** @param {number} cpu */
  sumCpu(cpu) {
    const { begin, end, thread, kind } = this.trace.cpuLane(cpu);
    const lane = this.trace.ofCpu(cpu);
    const leastWide = 4 / this.scale;
    this.startLane();
    this.lead.fill(0);
    let [since, until] = [NaN, NaN];
    for (let i = firstFrom(lane, this.trace.slices.end, this.from); i < lane.length && begin[i] < this.to; i++) {
      if (begin[i] !== until) {
        this.know(since, until);
        since = begin[i];
      }
      until = end[i];
      if ((kind[i] & Kind.mask) === Kind.Unknown) {
        this.add(this.unknown, begin[i], end[i], 0);
      } else if (thread[i] !== 0) {
        this.add(this.vivid[thread[i]] ? this.running : this.runningPale, begin[i], end[i], thread[i]);
        if (end[i] - begin[i] > leastWide) this.wide.push(lane[i]);
      }
    }
    this.know(since, until);
    this.forSummary(this.trace.summary.cpus.get(cpu), (cells, x, column, weight) => {
      const [owner, share] = [cells[3 * column], (cells[3 * column + 1] / 255) * weight];
      (this.vivid[owner] ? this.running : this.runningPale)[x] += share;
      if (owner !== 0) this.vote(this.vivid[owner] ? x : x + this.width, owner, share);
      this.unknown[x] += cells[3 * column + 2] * weight;
    });
  }

  /** @param {number} thread */
  sumThread(thread) {
    const { begin, end, left, ready, leftIn, kind } = this.trace.threadLane(thread);
    const { notable } = this.trace.threads[thread];
    const lane = this.trace.ofThread(thread);
    const leastWide = 40 / this.scale;
    this.startLane();
    let [since, until] = [NaN, NaN];
    let i = firstFrom(lane, this.trace.slices.end, this.from);
    for (; i < lane.length && (i === 0 || end[i - 1] < this.to); i++) {
      const type = kind[i] & Kind.mask;
      const woken = type === Kind.OnlyWait && Number.isNaN(ready[i]) ? begin[i] : ready[i];
      if (left[i] !== until) {
        this.know(since, until);
        since = left[i] >= 0 ? left[i] : woken >= 0 ? woken : begin[i];
      }
      until = end[i];
      if (woken >= left[i]) {
        this.add(leftIn[i] === blockedState ? this.blocked : this.asleep, left[i], woken, 0);
      } else if (i > 0 || left[i] >= 0) {
        const lastSeen = left[i] >= 0 ? left[i] : end[i - 1];
        this.add(this.unknown, lastSeen, type === Kind.Unknown ? end[i] : woken >= 0 ? woken : begin[i], 0);
      }
      if (woken < begin[i]) {
        this.add(this.waiting, woken, begin[i], 0);
        if (begin[i] - woken >= notable) this.add(this.notable, woken, begin[i], 0);
        if (begin[i] - woken > leastWide) this.wide.push(lane[i]);
      }
      if (type !== Kind.Unknown) this.add(this.running, begin[i], end[i], 0);
    }
    if (this.whole) return;

    this.know(since, until);
    const [born, died] = this.trace.lifeOf(thread);
    this.know(-Infinity, born);
    this.know(died, Infinity);
    const cells = this.trace.summary.threads.get(thread);
    const states = [this.running, this.waiting, this.blocked, this.asleep];
    // Only the summary knows of a gap whose ends both lie outside the slices that the page has.
    for (let x = 0; cells && x < this.width; x++) {
      if (cells[5 * this.columnAt(x) + 4] === 1 && states.every((shares) => shares[x] === 0)) this.unknown[x] = 1;
    }
    this.forSummary(cells, (summary, x, column, weight) => {
      for (let state = 0; state < 4; state++) states[state][x] += (summary[5 * column + state] / 255) * weight;
      if (summary[5 * column + 4] > 0) (summary[5 * column + 4] === 2 ? this.notable : this.unknown)[x] += weight;
    });
  }
}
