// What the recording does not tell of a lane, and why.
import { Kind, firstFrom, threadText } from "./data.js";
import { counted } from "./format.js";
import { readyTimeOf, slicesOf, typeOf } from "./turns.js";

/** @typedef {import("./data.js").Trace} Trace */
/** @typedef {{what: string, begin: number, end: number, why: string}} Missing */

/**
 * As in "54 events lost on CPU 1", or empty if none were.
 * @param {Trace} trace
 * @param {number} begin
 * @param {number} end
 * @param {number} [cpu] Without one, every CPU counts, since a thread may have run on any.
 */
export function lossText(trace, begin, end, cpu) {
  const gaps = trace.gaps.filter(
    (gap) => gap.end > begin && (gap.begin < end || gap.end <= end) && gap.cpu === (cpu ?? gap.cpu),
  );
  if (gaps.length === 0) return "";
  const count = gaps.reduce((sum, gap) => sum + gap.count, 0);
  const cpus = [...new Set(gaps.map((gap) => gap.cpu))].sort((a, b) => a - b);
  const where = cpus.length > 4 ? `${cpus.length} CPUs` : `CPU ${cpus.join(", ")}`;
  if (count === 0) return `events lost on ${where}; the recording does not say how many`;
  return `${gaps.some((gap) => gap.count === 0) ? "over " : ""}${counted(count, "event")} lost on ${where}`;
}

/**
 * Why the start of a slice is not known.
 * @param {Trace} trace
 * @param {number} i
 */
function whyNoStart(trace, i) {
  const { begin, end, cpu, kind, thread } = trace.slices;
  const loss = lossText(trace, begin[i], end[i], cpu[i]);
  if (loss) return loss;
  if (!trace.report.recorded.allTasks) return "only some tasks were recorded";
  if (kind[i] & Kind.brokenChain) return `a switch is missing on CPU ${cpu[i]}, with no loss reported`;
  const cut = kind[i] & Kind.cut;
  if (begin[i] === 0) return cut ? `CPU ${cpu[i]} has no switch` : `CPU ${cpu[i]} had no recorded switch before this`;
  if (cut || thread[i] === 0) return `the thread that had CPU ${cpu[i]} left it with no switch recorded`;
  return "a thread called exec and took its process's id, so the switches do not match";
}

/**
 * Why a thread's time off the CPUs is not known.
 * @param {Trace} trace
 * @param {number} begin
 * @param {number} end
 * @param {boolean} slept Whether all that is missing is its wake-up.
 */
function whyUnseen(trace, begin, end, slept) {
  const { allTasks, allCpus, wakeups } = trace.report.recorded;
  const loss = lossText(trace, begin, end);
  if (loss) return loss;
  if (slept && !wakeups) return "the recording has no wake-up events";
  if (!allTasks) return "only some tasks were recorded";
  if (!allCpus) return `only some CPUs were recorded, and it may have ${slept ? "been woken from" : "run on"} another`;
  return `${slept ? "its wake-up" : "a switch"} is missing, with no loss reported`;
}

/**
 * What is missing of a slice, or of its thread's time since the slice before.
 * @param {Trace} trace
 * @param {number} i
 * @param {boolean} ofCpu
 * @returns {Missing | undefined}
 */
export function missingOf(trace, i, ofCpu) {
  const { begin, end, left, ready, cpu, thread, kind } = trace.slices;
  const unknown = typeOf(trace, i) === Kind.Unknown;
  if (unknown && ofCpu) {
    return { what: `who ran on CPU ${cpu[i]}`, begin: begin[i], end: end[i], why: whyNoStart(trace, i) };
  }
  const stillAsleep = typeOf(trace, i) === Kind.OnlyWait && kind[i] & Kind.cut && Number.isNaN(ready[i]);
  if (ofCpu || thread[i] === 0 || stillAsleep || ready[i] >= left[i]) return undefined;
  const lane = trace.ofThread(thread[i]);
  const slept = left[i] >= 0;
  const since = slept ? left[i] : end[lane[lane.indexOf(i, firstFrom(lane, end, end[i])) - 1]];
  const until = unknown ? end[i] : readyTimeOf(trace, i);
  if (!(since < until)) return undefined;
  const name = threadText(trace.threads[thread[i]]);
  return {
    what: slept ? `when ${name} woke` : `what ${name} did`,
    begin: since,
    end: until,
    why: unknown ? lossText(trace, since, until) || whyNoStart(trace, i) : whyUnseen(trace, since, until, slept),
  };
}

/**
 * Before a thread's first slice or after its last, unless it had exited.
 * @param {Trace} trace
 * @param {number} thread
 * @param {number} time
 * @returns {Missing | undefined}
 */
function missingAtEnds(trace, thread, time) {
  const { end, left, state } = trace.slices;
  const lane = trace.ofThread(thread);
  const [first, last] = [lane[0], lane[lane.length - 1]];
  const [begin, until] = trace.report.window;
  const what = `what ${threadText(trace.threads[thread])} did`;
  const seen = typeOf(trace, first) === Kind.Unknown ? end[first] : readyTimeOf(trace, first);
  if (time < seen && !(time >= left[first])) {
    const why = lossText(trace, begin, seen) || "it had not been seen yet: it was asleep, or did not exist";
    return { what, begin, end: seen, why };
  }
  const leftIn = String.fromCharCode(state[last]);
  // The slice in which it exited may have been left out.
  if (!(time > end[last]) || "XZ".includes(leftIn) || time > trace.lifeOf(thread)[1]) return undefined;
  const slept = typeOf(trace, last) !== Kind.OnlyWait && !"R+".includes(leftIn) && !trace.report.recorded.wakeups;
  return { what, begin: end[last], end: until, why: whyUnseen(trace, end[last], until, slept) };
}

/**
 * The first stretch without data that touches a time span in a lane.
 * @param {Trace} trace
 * @param {import("./turns.js").Lane} lane
 * @param {number} from
 * @param {number} to
 */
export function missingIn(trace, lane, from, to) {
  const { end } = trace.slices;
  const indexes = slicesOf(trace, lane);
  for (let at = firstFrom(indexes, end, from); at < indexes.length && !(end[indexes[at - 1]] > to); at++) {
    const missing = missingOf(trace, indexes[at], lane.ofCpus);
    if (missing && missing.begin <= to && from <= missing.end) return missing;
  }
  return lane.ofCpus ? undefined : missingAtEnds(trace, lane.lane, (from + to) / 2);
}
