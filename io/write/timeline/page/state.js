// What the reader is looking at. It is kept in the address, so that a link shows the same thing.
import { Kind, firstFrom } from "./data.js";
import { parseTime, timeText } from "./format.js";

const narrowestView = 100;
const mostThreadLanes = 100_000; // A browser limits how tall an element may be.

export class State {
  /** @param {import("./data.js").Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.from = trace.report.window[0];
    this.to = trace.report.window[1];
    this.query = "";
    this.story = -1;
    this.repeat = 0;
    this.slice = -1;
    /** The threads that have lanes, in order. @type {number[]} */
    this.lanes = [];
    this.matches = 0;
    /** By thread, 1 unless it is drawn pale. */
    this.vivid = new Uint8Array(trace.threads.length);
    /** Told after each change, with the lanes to bring into view. @type {((reveal?: Reveal) => void)[]} */
    this.listeners = [];
    const { threads } = trace;
    this.ranking = Array.from({ length: threads.length - 1 }, (_, i) => i + 1);
    this.ranking.sort((a, b) => +threads[b].selected - +threads[a].selected || threads[b].worst - threads[a].worst);
    this.arrangeLanes();
  }

  /** @typedef {{cpu?: number, thread?: number}} Reveal */
  /** @param {Reveal} [reveal] */
  changed(reveal) {
    for (const listener of this.listeners) listener(reveal);
  }

  /** The incident that is open, if any. */
  get incident() {
    return this.trace.report.stories[this.story]?.times[this.repeat];
  }

  arrangeLanes() {
    const { threads, report, labels } = this.trace;
    const query = this.query.trim().toLowerCase();
    const chain = new Set(report.stories[this.story]?.threads);
    chain.delete(0);
    threads.forEach(({ tid, pid, name, selected }, i) => {
      const found = () => `${name}[${tid}]`.toLowerCase() === query || `${tid}` === query || `${pid || tid}` === query;
      this.vivid[i] = +(query ? name.toLowerCase().includes(query) || found() : selected || !report.selects);
    });
    if (query) labels.name.forEach((name, i) => (this.vivid[labels.thread[i]] |= +name.toLowerCase().includes(query)));
    const lanes = query
      ? this.ranking.filter((i) => this.vivid[i])
      : [...chain, ...this.ranking.filter((i) => !chain.has(i))];
    this.matches = lanes.length;
    this.lanes = lanes.slice(0, mostThreadLanes);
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

  /**
   * @param {number} factor
   * @param {number} anchor The share of the width at which time stands still.
   */
  zoom(factor, anchor = 0.5) {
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
    const margin = (end - begin) * 0.6;
    this.show(begin - margin, end + margin, reveal);
  }

  /** @param {string} query */
  search(query) {
    this.query = query;
    this.arrangeLanes();
    this.changed({ thread: this.lanes[0] });
  }

  /** @param {number} slice -1 for none. */
  select(slice) {
    this.slice = slice;
    this.changed();
  }

  /** @param {number} story -1 for none. */
  openStory(story, repeat = 0) {
    [this.story, this.repeat, this.query, this.slice] = [story, repeat, "", -1];
    this.arrangeLanes();
    if (!this.incident) return this.changed();
    const { threads, cpus } = this.trace.report.stories[story];
    this.frame(...this.incident, { thread: threads[0], cpu: cpus[0] });
  }

  /** @param {number} thread */
  showWorstDelay(thread) {
    const { worst, worstEnd } = this.trace.threads[thread];
    if (worst < 0) return this.changed({ thread });
    if (!this.lanes.includes(thread)) this.search("");
    const { slices } = this.trace;
    const lane = this.trace.ofThread(thread);
    const slice = lane[firstFrom(lane, slices.end, worstEnd)];
    this.slice = slices.begin[slice] === worstEnd ? slice : -1;
    this.frame(worstEnd - worst, worstEnd, { thread, cpu: slices.cpu[this.slice] });
  }

  /** @param {number} slice The one in which its waker ran at the time, or -1. */
  wakerSliceOf(slice) {
    const { slices, labels } = this.trace;
    const lane = this.trace.ofThread(labels.thread[slices.waker[slice]]);
    const found = lane[firstFrom(lane, slices.end, slices.ready[slice])];
    // A wake-up that overtook the sleeper's switch-out is dated at that, which may be after the waker's slice.
    return slices.begin[found] <= slices.ready[slice] && (slices.kind[found] & Kind.mask) !== Kind.OnlyWait
      ? found
      : -1;
  }

  get fragment() {
    const { origin } = this.trace.report;
    const fields = [`time=${timeText(origin, this.from, 9)},${timeText(origin, this.to, 9)}`];
    if (this.story >= 0) fields.push(`incident=${this.story + 1}.${this.repeat + 1}`);
    if (this.slice >= 0) fields.push(`slice=${this.slice}`);
    if (this.query) fields.push(new URLSearchParams({ find: this.query }).toString());
    return `#${fields.join("&")}`;
  }

  /** @param {string} fragment Whatever makes no sense in it is ignored. Without a time, the worst incident opens. */
  restore(fragment) {
    const { report } = this.trace;
    const fields = new URLSearchParams(fragment.slice(1));
    const [from, to] = (fields.get("time") ?? "").split(",").map((text) => parseTime(report.origin, text));
    const [story, repeat = 1] = (fields.get("incident") ?? (from < to ? "0" : "1")).split(".").map(Number);
    const exists = report.stories[story - 1]?.times[repeat - 1] !== undefined;
    this.openStory(exists ? story - 1 : -1, exists ? repeat - 1 : 0);
    if (fields.has("find")) this.search(fields.get("find") ?? "");
    const slice = parseInt(fields.get("slice") ?? "", 10);
    if (slice >= 0 && slice < report.slices) this.select(slice);
    if (from < to) this.show(from, to);
  }
}
