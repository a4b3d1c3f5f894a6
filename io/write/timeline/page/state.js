// What the reader is looking at, and the ways in which that changes.
import { LaneMarks } from "./marks.js";
import { findThreads } from "./search.js";
import { readyTimeOf, wakerSliceOf, worstSliceOf } from "./turns.js";

/** @typedef {{cpu?: number, thread?: number}} Reveal The lanes to bring into view. */
/** @typedef {import("./turns.js").Lane & {time: number}} Cursor */

/** The latency table's columns. */
export const figureNames = ["count", "total", "p50", "p90", "p99", "max"];
export const tabNames = ["incidents", "latency", "trace"];
export const usualOrder = { column: "max", ascending: false };

const narrowestView = 100;
const mostThreadLanes = 100_000; // A browser limits how tall an element may be.

export class State {
  /** @param {import("./data.js").Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.laneMarks = new LaneMarks(trace);
    this.from = trace.report.window[0];
    this.to = trace.report.window[1];
    this.query = "";
    this.story = -1;
    this.repeat = 0;
    /** The selection is a slice or a mark, or neither. */
    this.slice = -1;
    this.mark = -1;
    /** Where the selection was made, from which the keys move on. @type {Cursor | undefined} */
    this.cursor = undefined;
    this.tab = tabNames[0];
    this.order = usualOrder;
    /** The threads that have lanes, in order. @type {number[]} */
    this.lanes = [];
    this.matches = 0;
    /** By thread, 1 unless it is drawn pale. */
    this.vivid = new Uint8Array(trace.threads.length);
    /** Told after each change. @type {((reveal?: Reveal) => void)[]} */
    this.listeners = [];
    /** Told just before a change that the reader may want to come back from. */
    this.beforeJump = () => {};
    const { threads } = trace;
    this.ranking = Array.from({ length: threads.length - 1 }, (_, i) => i + 1);
    this.ranking.sort((a, b) => +threads[b].selected - +threads[a].selected || threads[b].worst - threads[a].worst);
  }

  /** @param {Reveal} [reveal] */
  changed(reveal) {
    for (const listener of this.listeners) listener(reveal);
  }

  /** The repeat of a story that is open, if any. @type {import("./data.js").Repeat | undefined} */
  get incident() {
    return this.trace.report.stories[this.story]?.repeats[this.repeat];
  }

  /** The lanes that tell the open incident, its victim's first. A story's repeats may have different victims. */
  get incidentLanes() {
    const { incident } = this;
    if (!incident) return { threads: [], cpus: [] };
    const { threads, cpus } = this.trace.report.stories[this.story];
    return {
      threads: [incident.thread, ...threads.slice(this.repeat === 0 ? 0 : 1)],
      cpus: this.repeat === 0 ? cpus : [incident.cpu],
    };
  }

  /** The thread that the selection is of, or 0. */
  get thread() {
    return this.cursor && !this.cursor.ofCpus ? this.cursor.lane : (this.trace.slices.thread[this.slice] ?? 0);
  }

  /** @type {Reveal} */
  get selectedLanes() {
    const cpu = this.cursor?.ofCpus ? this.cursor.lane : this.trace.slices.cpu[this.slice];
    return { cpu: cpu ?? this.trace.marks.cpu[this.mark], thread: this.thread };
  }

  get searching() {
    return this.query.trim() !== "";
  }

  arrangeLanes() {
    const { threads, report } = this.trace;
    let lanes;
    if (this.searching) {
      lanes = findThreads(this.trace, this.ranking, this.query);
      this.vivid.fill(0);
      for (const i of lanes) this.vivid[i] = 1;
    } else {
      const chain = new Set(this.incidentLanes.threads);
      chain.delete(0);
      lanes = [...chain, ...this.ranking.filter((i) => !chain.has(i))];
      threads.forEach(({ selected }, i) => (this.vivid[i] = +(selected || !report.selects)));
    }
    this.matches = lanes.length;
    this.lanes = lanes.slice(0, mostThreadLanes);
    if (lanes.indexOf(this.thread) >= mostThreadLanes) this.lanes.push(this.thread);
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {Reveal} [reveal]
   */
  show(from, to, reveal) {
    const [first, last] = this.trace.report.window;
    const length = Math.min(Math.max(to - from, narrowestView), last - first);
    this.from = Math.max(first, Math.min((from + to - length) / 2, last - length));
    this.to = this.from + length;
    this.changed(reveal);
  }

  showAll() {
    this.beforeJump();
    this.show(...this.trace.report.window);
  }

  /** Where the selection is, as a share of the width. It is the middle if the selection is out of view. */
  get selectedShare() {
    const time = this.trace.marks.time[this.mark] ?? this.trace.slices.begin[this.slice];
    const share = (time - this.from) / (this.to - this.from);
    return share >= 0 && share <= 1 ? share : 0.5;
  }

  /**
   * @param {number} factor
   * @param {number} anchor The share of the width at which time stands still.
   */
  zoom(factor, anchor = this.selectedShare) {
    const length = Math.max((this.to - this.from) * factor, narrowestView);
    const still = this.from + (this.to - this.from) * anchor;
    this.show(still - length * anchor, still + length * (1 - anchor));
  }

  /** @param {number} share Of the width. */
  pan(share) {
    const step = (this.to - this.from) * share;
    this.show(this.from + step, this.to + step);
  }

  /**
   * @param {number} begin
   * @param {number} end
   * @param {Reveal} reveal
   */
  frame(begin, end, reveal) {
    const [first, last] = this.trace.report.window;
    const margin = (Math.min(end, last) - Math.max(begin, first)) * this.trace.report.margin;
    this.show(Math.max(begin, first) - margin, Math.min(end, last) + margin, reveal);
  }

  /** @param {string} query */
  search(query) {
    this.query = query;
    this.arrangeLanes();
    this.changed({ thread: (!this.searching && this.thread) || this.lanes[0] });
  }

  /** @param {string} tab */
  openTab(tab) {
    this.tab = tab;
    this.changed();
  }

  /** @param {string} column The one that the table is sorted by already turns it round. */
  sortBy(column) {
    this.order = { column, ascending: column === this.order.column && !this.order.ascending };
    this.changed();
  }

  /**
   * With no arguments, it clears the selection.
   * @param {Cursor} [cursor]
   * @param {{slice?: number, mark?: number}} what
   */
  select(cursor, { slice = -1, mark = -1 } = {}) {
    [this.cursor, this.slice, this.mark] = [cursor, slice, mark];
    this.changed(cursor && (cursor.ofCpus ? { cpu: cursor.lane } : { thread: cursor.lane }));
  }

  /** @param {number} story */
  openStory(story, repeat = 0) {
    this.beforeJump();
    [this.story, this.repeat, this.query, this.tab] = [story, repeat, "", tabNames[0]];
    [this.cursor, this.slice, this.mark] = [undefined, -1, -1];
    this.arrangeLanes();
    this.frameIncident();
  }

  frameIncident() {
    const { incident, incidentLanes } = this;
    if (incident) this.frame(...incident.time, { thread: incident.thread, cpu: incidentLanes.cpus[0] });
  }

  closeStory() {
    this.story = -1;
    this.arrangeLanes();
    this.changed();
  }

  /** @param {number} thread */
  showWorstDelay(thread) {
    const slice = worstSliceOf(this.trace, thread);
    const { begin, end, ready } = this.trace.slices;
    if (slice < 0) this.goTo(thread, slice);
    else if (ready[slice] < begin[slice]) this.goTo(thread, slice, [ready[slice], begin[slice]]);
    else this.goTo(thread, slice, [begin[slice], end[slice]]);
  }

  goToWaker() {
    const waker = wakerSliceOf(this.trace, this.slice);
    const { thread, end } = this.trace.slices;
    if (waker >= 0) this.goTo(thread[waker], waker, [readyTimeOf(this.trace, waker), end[waker]]);
  }

  /**
   * The lanes and the open incident follow: a search that hides the thread ends, and so does an incident of others.
   * @param {number} thread
   * @param {number} slice
   * @param {import("./data.js").Stretch} [target] Without one, the view stays.
   */
  goTo(thread, slice, target) {
    this.beforeJump();
    const [begin, end] = target ?? [this.from, this.to];
    [this.slice, this.mark] = [slice, -1];
    this.cursor = { ofCpus: false, lane: thread, time: (begin + end) / 2 };
    if (!this.lanes.includes(thread)) this.query = "";

    /** @param {import("./data.js").Repeat | undefined} repeat */
    const overlaps = (repeat) => repeat && repeat.time[0] <= end && begin <= repeat.time[1];
    /** @param {import("./data.js").Repeat} repeat */
    const isOwn = (repeat) => repeat.thread === thread && overlaps(repeat);
    if (!overlaps(this.incident) || !this.incidentLanes.threads.includes(thread)) {
      const { stories } = this.trace.report;
      this.story = stories.findIndex(({ repeats }) => repeats.some(isOwn));
      this.repeat = stories[this.story]?.repeats.findIndex(isOwn) ?? 0;
    }
    this.arrangeLanes();
    if (target) this.frame(begin, end, this.selectedLanes);
    else this.changed(this.selectedLanes);
  }
}
