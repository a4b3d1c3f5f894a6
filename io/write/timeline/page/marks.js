// Which lanes an event of -e is marked on. An interrupt's event is no act of the thread that it landed on, but it often
// ends another thread's wait, as the completion of a disk request does. So it goes on the lane of the one that woke.
import { Cause, firstFrom, groupBy } from "./data.js";

// The longest time from an interrupt's event to a wake-up that counts as part of the same interrupt.
const longestWakeLead = 50e3;

export class LaneMarks {
  /** @param {import("./data.js").Trace} trace */
  constructor({ marks, slices, threads }) {
    const { cause, wakerCpu, ready } = slices;
    this.ofCpu = marks.ofCpu;
    /** By mark, the slice of the first thread that an interrupt woke just after it on its CPU, or -1. */
    this.woken = new Int32Array(marks.time.length).fill(-1);
    for (let i = 0; marks.time.length > 0 && i < cause.length; i++) {
      if (cause[i] !== Cause.Irq && cause[i] !== Cause.SoftIrq) continue;
      const lane = marks.ofCpu(wakerCpu[i]);
      const mark = lane[firstFrom(lane, marks.time, ready[i] + 1) - 1];
      const leads = marks.thread[mark] === 0 && ready[i] - marks.time[mark] <= longestWakeLead;
      if (leads && !(ready[this.woken[mark]] <= ready[i])) this.woken[mark] = i;
    }
    /** By mark, the thread on whose lane it is, or 0. */
    this.thread = marks.thread.map((thread, mark) => thread || (slices.thread[this.woken[mark]] ?? 0));
    this.ofThread = groupBy(this.thread, threads.length, () => true);
  }

  /** @param {import("./turns.js").Lane} lane */
  of({ ofCpus, lane }) {
    return (ofCpus ? this.ofCpu : this.ofThread)(lane);
  }
}
