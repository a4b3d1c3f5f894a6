// The words for a slice, a mark, and a stretch without data.
import { Cause, Kind, threadText } from "./data.js";
import { durationText, timeText } from "./format.js";
import { missingOf } from "./missing.js";

/** @typedef {import("./data.js").Trace} Trace */
/** @typedef {{title: string, pairs: string[][], text?: string}} Description */

/** @type {Record<string, string>} */
const stateWords = {
  R: "preempted (R)",
  "+": "preempted (R+)",
  S: "asleep (S)",
  D: "blocked (D)",
  I: "asleep (I)",
  T: "stopped (T)",
  t: "traced (t)",
  X: "exited (X)",
  Z: "exited (Z)",
  P: "parked (P)",
};

/** @param {number} code */
function stateText(code) {
  return stateWords[String.fromCharCode(code)] ?? String.fromCharCode(code);
}

/**
 * @param {Trace} trace
 * @param {number} label
 */
function labelText({ threads, labels }, label) {
  return label === 0 ? "idle" : threadText(threads[labels.thread[label]]);
}

/**
 * @param {Trace} trace
 * @param {number} i
 */
function wakerText(trace, i) {
  const { cause, waker, wakerCpu, irq } = trace.slices;
  const name = irq[i] ? ` (${trace.names[irq[i]]})` : "";
  switch (cause[i]) {
    case Cause.Task:
      return `${labelText(trace, waker[i])} on CPU ${wakerCpu[i]}`;
    case Cause.PresumedTask:
      return `${labelText(trace, waker[i])} or an interrupt on CPU ${wakerCpu[i]}`;
    case Cause.SoftIrq:
      return `a softirq${name} on CPU ${wakerCpu[i]}, perhaps for ${labelText(trace, waker[i])}`;
    case Cause.Irq:
      return `an interrupt${name} on CPU ${wakerCpu[i]}`;
    default:
      return "unknown";
  }
}

/**
 * @param {Trace} trace
 * @param {import("./missing.js").Missing} missing
 * @returns {Description}
 */
export function describeMissing({ report: { origin } }, { what, begin, end, why }) {
  const pairs = [
    ["missing", what],
    ["from", `${timeText(origin, begin)} to ${timeText(origin, end)} (${durationText(end - begin)})`],
    ["why", why],
  ];
  return { title: "No data", pairs };
}

/**
 * A slice's figures, with those of the wait before it.
 * @param {Trace} trace
 * @param {number} i
 * @param {boolean} ofCpu Whether it is asked about in a CPU's lane.
 * @returns {Description}
 */
export function describeSlice(trace, i, ofCpu = false) {
  const { slices, labels, threads, report } = trace;
  const { begin, end, left, ready, cpu, thread, label } = slices;
  const type = slices.kind[i] & Kind.mask;
  const cut = (slices.kind[i] & Kind.cut) !== 0;
  const place = `${timeText(report.origin, begin[i])} to ${timeText(report.origin, end[i])} on CPU ${cpu[i]}`;
  const missing = missingOf(trace, i, ofCpu) ?? missingOf(trace, i, !ofCpu);
  if (type === Kind.Unknown && missing) return describeMissing(trace, missing);
  const pairs = [];
  const atLeast = type === Kind.OnlyWait && cut ? "at least " : "";
  if (type !== Kind.OnlyWait) {
    const run = `${cut || type === Kind.BeforeTrace ? "at least " : ""}${durationText(end[i] - begin[i])}`;
    pairs.push([thread[i] === 0 ? "idle for" : "run time", run], ["from", place]);
  }
  if (thread[i] !== 0) {
    if (ready[i] >= 0 || type !== Kind.OnlyWait) pairs.push(["delay", atLeast + durationText(begin[i] - ready[i])]);
    const wait = durationText(begin[i] - left[i]);
    pairs.push(["wait time", left[i] >= 0 ? `${atLeast}${wait}, since it left ${stateText(slices.leftIn[i])}` : wait]);
    if (missing) pairs.push(["unknown because", missing.why]);
    if (slices.cause[i] !== Cause.None) pairs.push(["woken by", wakerText(trace, i)]);
    pairs.push([
      "then",
      cut ? "the trace ends" : type === Kind.OnlyWait ? "it ran for an unknown time" : stateText(slices.state[i]),
    ]);
    if (labels.prio[label[i]] > -128) pairs.push(["kernel priority", `${labels.prio[label[i]]}`]);
    const { pid, name } = threads[thread[i]];
    if (labels.name[label[i]] !== name) pairs.push(["name at the time", labels.name[label[i]]]);
    if (pid !== 0) pairs.push(["process", `${pid}`]);
  }
  return { title: labelText(trace, label[i]), pairs };
}

/**
 * @param {Trace} trace
 * @param {number} mark
 */
export function markText({ report, marks }, mark) {
  return `${timeText(report.origin, marks.time[mark])} ${marks.lines[mark]}`;
}

/**
 * @param {Trace} trace
 * @param {number} mark
 * @param {number} woken The slice of the thread that an interrupt woke just after it, or -1.
 * @returns {Description}
 */
export function describeMark(trace, mark, woken) {
  const { marks, threads, slices } = trace;
  const who = marks.inInterrupt[mark]
    ? "an interrupt"
    : marks.thread[mark] > 0
      ? threadText(threads[marks.thread[mark]])
      : "";
  const pairs = [["where", `${who && `in ${who} `}on CPU ${marks.cpu[mark]}`]];
  if (woken >= 0) {
    const lead = durationText(slices.ready[woken] - marks.time[mark]);
    pairs.push(["then", `an interrupt there woke ${labelText(trace, slices.label[woken])}, ${lead} later`]);
  }
  return { title: marks.lines[mark].split(": ")[0], pairs, text: markText(trace, mark) };
}
