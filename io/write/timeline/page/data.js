// Unpacks what page.cpp and page_columns.cpp wrote.
import { byId } from "./dom.js";

/** @typedef {[begin: number, end: number]} Stretch */
/** @typedef {{time: Stretch, lost: number, thread: number, cpu: number}} Repeat */
/** @typedef {{cpu: number, begin: number, end: number, count: number}} Gap The count is 0 if it is not known. */
/** @typedef {{depth: number, time: string, share: string, words: string}} PartLine */
/**
 * @typedef {object} Story
 * @property {string} who
 * @property {string} verdict
 * @property {string} tag The verdict with its root and its certainty.
 * @property {string} began The words before the time of its worst stall.
 * @property {string} headline
 * @property {string} cause
 * @property {PartLine[]} parts Of the worst stall.
 * @property {number[]} threads The victim, and then those in its chain.
 * @property {number[]} cpus
 * @property {Repeat[]} repeats The worst first.
 */
/**
 * @typedef {object} LatencyRow
 * @property {number} thread
 * @property {Record<string, number>} figures Negative if unknown.
 * @property {string[]} few The percentiles with too few samples.
 * @property {number} stillWaiting
 * @property {number[]} histogram Element i counts the delays of i bits.
 */
/**
 * @typedef {object} Report
 * @property {string} subtitle
 * @property {string} headline
 * @property {import("./format.js").Origin} origin
 * @property {Stretch} window
 * @property {Stretch[]} stretches Where every slice is present.
 * @property {number[]} cpus
 * @property {boolean} selects
 * @property {number} slices
 * @property {number} margin What a jump shows on each side of its target, as a share of the target's length.
 * @property {{allTasks: boolean, allCpus: boolean, wakeups: boolean}} recorded
 * @property {number} paints
 * @property {{busy: number[], unknown: number[], delay: number[]}} overview
 * @property {{rows: LatencyRow[], threads: number}} latency
 * @property {Story[]} stories
 * @property {string[][]} facts
 * @property {string[]} warnings
 */
/**
 * @typedef {object} Thread
 * @property {number} tid
 * @property {number} pid 0 if it leads its process, or that is unknown.
 * @property {string} name
 * @property {number} paint
 * @property {boolean} selected
 * @property {number} worst Its worst delay, or -1.
 * @property {number} worstEnd
 * @property {number} notable The least delay that is always drawn.
 */

export const Kind = { Seen: 0, BeforeTrace: 1, Unknown: 2, OnlyWait: 3, mask: 3, cut: 4, brokenChain: 128 };
export const Cause = { None: 0, Task: 1, SoftIrq: 2, Irq: 3, Unknown: 4, PresumedTask: 5 };
export const blockedState = "D".charCodeAt(0);
const Bit = { jumps: 8, waitFollows: 16, waitGiven: 32, delayGiven: 64 };

class Varints {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  next() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  /** A signed difference. */
  step() {
    const value = this.next();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  /** @param {number} count */
  take(count) {
    return new Uint32Array(count).map(() => this.next());
  }
}

/** @param {string} name */
async function unpackColumn(name) {
  const element = byId(`column-${name}`);
  const text = atob(element.textContent ?? "");
  element.remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  void writer.write(bytes);
  void writer.close();
  return new Uint8Array(await new Response(stream.readable).arrayBuffer());
}

/** @param {Varints} column */
function linesOf(column) {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(column.bytes).split("\n");
}

/**
 * Thread 0 stands for every idle task.
 * @param {Varints} column
 * @param {string[]} names
 */
function readThreads(column, names) {
  /** @type {Thread[]} */
  const threads = [{ tid: 0, pid: 0, name: "idle", paint: 0, selected: false, worst: -1, worstEnd: 0, notable: 0 }];
  for (let tid = 0, worstEnd = 0; !column.done;) {
    tid += column.step();
    const [pid, name, look] = [column.next(), names[column.next()], column.next()];
    const worst = column.next() - 1;
    if (worst >= 0) worstEnd += column.step();
    const notable = worst >= 0 ? Math.max(worst - column.next(), 1) : Infinity;
    threads.push({ tid, pid, name, paint: look >> 1, selected: (look & 1) === 1, worst, worstEnd, notable });
  }
  return threads;
}

/**
 * A label is a thread under one name and at one priority.
 * @param {Varints} column
 * @param {string[]} names
 */
function readLabels(column, names) {
  const labels = { thread: [0], name: ["idle"], prio: [-128] };
  for (let thread = 0; !column.done;) {
    labels.thread.push((thread += column.step()));
    labels.name.push(names[column.next()]);
    labels.prio.push(column.next() - 128);
  }
  return labels;
}

/**
 * Slices in the order of their ends. `left` and `ready` are where the wait and the delay before one began, or NaN.
 * @param {Record<string, Varints>} columns
 * @param {number} count
 * @param {number[]} threadOfLabel
 * @param {number} threadCount
 */
function readSlices({ kinds, cpus, tasks, lengths, states, waits, causes, wakers }, count, threadOfLabel, threadCount) {
  const s = {
    begin: new Float64Array(count),
    end: new Float64Array(count),
    left: new Float64Array(count).fill(NaN),
    ready: new Float64Array(count).fill(NaN),
    label: new Uint32Array(count),
    thread: new Uint32Array(count),
    cpu: new Uint16Array(count),
    kind: new Uint8Array(count),
    state: new Uint8Array(count),
    leftIn: new Uint8Array(count),
    cause: new Uint8Array(count),
    waker: new Uint32Array(count),
    wakerCpu: new Uint16Array(count),
    irq: new Uint32Array(count),
  };
  const cpuEnds = new Float64Array(1 << 16);
  const lastOfThread = new Uint32Array(threadCount);
  let newestLabel = 0;
  /** @param {number} code */
  const labelOf = (code) => {
    const label = code & 1 ? newestLabel + 1 - (code >>> 1) : code >>> 1;
    newestLabel = Math.max(newestLabel, label);
    return label;
  };
  for (let i = 0; i < count; i++) {
    const kind = (s.kind[i] = kinds.next());
    const cpu = (s.cpu[i] = cpus.next());
    const begin = (s.begin[i] = kind & Bit.jumps ? lengths.next() : cpuEnds[cpu]);
    cpuEnds[cpu] = s.end[i] = begin + lengths.next();
    const thread = (s.thread[i] = threadOfLabel[(s.label[i] = labelOf(tasks.next()))]);
    if (thread === 0) continue;
    s.state[i] = states.next();
    if (kind & Bit.waitFollows) {
      s.left[i] = s.end[lastOfThread[thread]];
      s.leftIn[i] = s.state[lastOfThread[thread]];
    } else if (kind & Bit.waitGiven) {
      s.left[i] = begin - waits.next();
      s.leftIn[i] = states.next();
    }
    lastOfThread[thread] = i;
    if (!(kind & Bit.delayGiven)) continue;
    const delay = waits.next();
    s.ready[i] = delay === 0 ? s.left[i] : begin - (delay - 1);
    const cause = (s.cause[i] = causes.next());
    if (cause !== Cause.None) s.wakerCpu[i] = cpus.next();
    const namesTask = cause === Cause.Task || cause === Cause.PresumedTask || cause === Cause.SoftIrq;
    if (namesTask) s.waker[i] = labelOf(wakers.next());
    if (cause === Cause.SoftIrq || cause === Cause.Irq) s.irq[i] = wakers.next();
  }
  return s;
}

/**
 * Returns a function that gives the indexes with one key, in order.
 * @param {Uint16Array | Uint32Array} keys
 * @param {number} keyCount
 * @param {(index: number) => boolean} wanted
 */
export function groupBy(keys, keyCount, wanted) {
  const starts = new Uint32Array(keyCount + 2);
  for (let i = 0; i < keys.length; i++) if (wanted(i)) starts[keys[i] + 2]++;
  for (let key = 1; key < starts.length; key++) starts[key] += starts[key - 1];
  const indexes = new Uint32Array(starts[keyCount + 1]);
  for (let i = 0; i < keys.length; i++) if (wanted(i)) indexes[starts[keys[i] + 1]++] = i;
  return (/** @type {number} */ key) => indexes.subarray(starts[key], starts[key + 1]);
}

/**
 * Returns a function that gives some columns of one lane's slices, side by side in memory. A lane is drawn several
 * times faster from those than through its indexes. Each is copied when it is first asked for.
 * @template {Record<string, Float64Array | Uint32Array | Uint8Array>} Columns
 * @param {Columns} columns
 * @param {(lane: number) => Uint32Array} indexesOf
 */
function gatherBy(columns, indexesOf) {
  /** @type {Map<number, Columns>} */
  const lanes = new Map();
  return (/** @type {number} */ lane) => {
    if (!lanes.has(lane)) {
      const indexes = indexesOf(lane);
      const copies = Object.entries(columns).map(([name, column]) => {
        const copy = column.slice(0, indexes.length);
        for (let i = 0; i < indexes.length; i++) copy[i] = column[indexes[i]];
        return [name, copy];
      });
      lanes.set(lane, Object.fromEntries(copies));
    }
    return /** @type {Columns} */ (lanes.get(lane));
  };
}

/**
 * A CPU's cell is three numbers: thread, busy share and whether data is missing. A thread's is five: its running,
 * waiting, blocked and asleep shares, and 1 if data is missing or 2 for a notable delay. Shares are out of 255.
 * @param {Varints} column
 */
function readSummary(column) {
  const [columns, cpuCount, threadCount] = column.done ? [0, 0, 0] : column.take(3);
  /** @type {(count: number, size: number) => Map<number, Uint32Array>} */
  const lanes = (count, size) =>
    new Map(Array.from({ length: count }, () => [column.next(), column.take(size * columns)]));
  return { columns, cpus: lanes(cpuCount, 3), threads: lanes(threadCount, 5) };
}

/**
 * Where each thread begins and ends, in a page with a summary. In any other page, both are NaN.
 * @param {Varints} column
 * @param {number} threadCount
 */
function readLives(column, threadCount) {
  const count = column.done ? 0 : threadCount;
  const [begin, end] = [new Float64Array(count), new Float64Array(count)];
  for (let i = 1; i < count; i++) {
    begin[i] = begin[i - 1] + column.step();
    end[i] = begin[i] + column.next();
  }
  return (/** @type {number} */ thread) => /** @type {Stretch} */ ([begin[thread] ?? NaN, end[thread] ?? NaN]);
}

/** @param {Varints} column */
function readGaps(column) {
  /** @type {Gap[]} */
  const gaps = [];
  while (!column.done) {
    const [cpu, end] = [column.next(), column.next()];
    gaps.push({ cpu, begin: end - column.next(), end, count: column.next() });
  }
  return gaps;
}

/**
 * The events that -e chose, in order. Those of an interrupt have thread 0.
 * @param {Varints} column
 * @param {string[]} lines
 */
function readMarks(column, lines) {
  const count = lines.length - 1;
  const [time, cpu, thread] = [new Float64Array(count), new Uint16Array(count), new Uint32Array(count)];
  const inInterrupt = new Uint8Array(count);
  for (let i = 0; i < count; i++) for (const field of [time, cpu, inInterrupt, thread]) field[i] = column.next();
  return { time, cpu, inInterrupt, thread, lines, ofCpu: groupBy(cpu, 1 << 16, () => true) };
}

/**
 * The slices that programs marked. Those of one thread and depth are in order, and do not overlap.
 * @param {Varints} column
 */
function readWork(column) {
  const count = column.next();
  const [begin, end] = [new Float64Array(count), new Float64Array(count)];
  const [name, open] = [new Uint32Array(count), new Uint8Array(count)];
  /** @type {Map<number, number[][]>} */
  const lists = new Map();
  for (let i = 0, time = 0; i < count; i++) {
    const [thread, depth] = [column.next(), column.next()];
    end[i] = time += column.step();
    [begin[i], name[i], open[i]] = [time - column.next(), column.next(), column.next()];
    const levels = lists.get(thread) ?? [];
    lists.set(thread, levels);
    (levels[depth] ??= []).push(i);
  }
  const byThread = new Map(
    [...lists].map(([thread, all]) => [thread, Array.from(all, (it) => Uint32Array.from(it ?? []))]),
  );
  return { begin, end, name, open, levelsOf: (/** @type {number} */ thread) => byThread.get(thread) ?? [] };
}

/** @typedef {Awaited<ReturnType<typeof loadTrace>>} Trace */
export async function loadTrace() {
  /** @type {Report} */
  const report = JSON.parse(byId("report").textContent ?? "");
  const ids = Array.from(document.querySelectorAll("[id^=column-]"), ({ id }) => id.slice("column-".length));
  const unpacked = await Promise.all(ids.map(unpackColumn));
  const columns = Object.fromEntries(ids.map((id, i) => [id, new Varints(unpacked[i])]));
  const names = linesOf(columns.names);
  const threads = readThreads(columns.threads, names);
  const labels = readLabels(columns.labels, names);
  const slices = readSlices(columns, report.slices, labels.thread, threads.length);
  const { begin, end, kind, thread, left, ready, leftIn } = slices;
  const ofCpu = groupBy(slices.cpu, 1 << 16, (i) => (kind[i] & Kind.mask) !== Kind.OnlyWait);
  const ofThread = groupBy(thread, threads.length, (i) => thread[i] !== 0);
  return {
    report,
    names,
    threads,
    labels,
    slices,
    ofCpu,
    ofThread,
    cpuLane: gatherBy({ begin, end, kind, thread }, ofCpu),
    threadLane: gatherBy({ begin, end, kind, left, ready, leftIn }, ofThread),
    work: readWork(columns.work),
    summary: readSummary(columns.summary),
    marks: readMarks(columns.marks, linesOf(columns.markTexts)),
    gaps: readGaps(columns.gaps),
    lifeOf: readLives(columns.lives, threads.length),
  };
}

/**
 * The first place in `indexes` whose time is not before `time`.
 * @param {Uint32Array} indexes
 * @param {Float64Array} times
 * @param {number} time
 */
export function firstFrom(indexes, times, time) {
  let [low, high] = [0, indexes.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[indexes[middle]] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A thread that was renamed goes by its last name everywhere.
 * @param {Thread} thread
 */
export function threadText({ tid, name }) {
  return `${name}[${tid}]`;
}
