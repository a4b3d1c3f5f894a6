// Finds slices. In a thread's lane, a wait belongs to the slice after it.
import { Kind, firstFrom } from "./data.js";

/** @typedef {import("./data.js").Trace} Trace */
/** @typedef {{ofCpus: boolean, lane: number}} Lane The lane is a CPU's or a thread's number. */

/**
 * @param {Trace} trace
 * @param {number} slice
 */
export function typeOf({ slices }, slice) {
  return slices.kind[slice] & Kind.mask;
}

/**
 * Where its delay began, or the slice itself if that is not known.
 * @param {Trace} trace
 * @param {number} slice
 */
export function readyTimeOf({ slices: { ready, begin } }, slice) {
  return ready[slice] >= 0 ? ready[slice] : begin[slice];
}

/**
 * @param {Trace} trace
 * @param {Lane} lane
 */
export function slicesOf(trace, { ofCpus, lane }) {
  return (ofCpus ? trace.ofCpu : trace.ofThread)(lane);
}

/**
 * The lane's first slice that does not end before a time, or else its last, or -1.
 * @param {Trace} trace
 * @param {Lane} lane
 * @param {number} time
 */
export function sliceNear(trace, lane, time) {
  const indexes = slicesOf(trace, lane);
  return indexes[firstFrom(indexes, trace.slices.end, time)] ?? indexes.at(-1) ?? -1;
}

/**
 * The slice after the thread's worst delay. If the page lacks that, the one after the worst that it has, or else the
 * longest, or -1.
 * @param {Trace} trace
 * @param {number} thread
 */
export function worstSliceOf(trace, thread) {
  const { begin, end, ready } = trace.slices;
  const { worst, worstEnd } = trace.threads[thread];
  /** @param {number} i */
  const weight = (i) => (ready[i] >= 0 ? begin[i] - ready[i] : -1 / (end[i] - begin[i] + 1));
  let best = -1;
  for (const i of trace.ofThread(thread)) {
    if (begin[i] === worstEnd && weight(i) === worst) return i;
    if (best < 0 || weight(i) > weight(best)) best = i;
  }
  return best;
}

/**
 * The slice in which its waker ran at the time, or -1.
 * @param {Trace} trace
 * @param {number} slice
 */
export function wakerSliceOf(trace, slice) {
  const { begin, end, ready, waker } = trace.slices;
  const lane = trace.ofThread(trace.labels.thread[waker[slice]] ?? 0);
  const found = lane[firstFrom(lane, end, ready[slice])];
  // A wake-up that overtook the sleeper's switch-out is dated at that, which may be after the waker's slice.
  return begin[found] <= ready[slice] && typeOf(trace, found) !== Kind.OnlyWait ? found : -1;
}
