// A scrolling pane of lanes, for CPUs or for threads. It draws only those in sight.

import { Source } from "./bins.js";
import { Cause, Kind, firstFrom, threadText } from "./data.js";
import { durationText } from "./format.js";
import { prepareCanvas } from "./pixels.js";
import { Sheet } from "./sheet.js";
import { workBandHeight, workInView } from "./work.js";

/** @typedef {import("./pixels.js").Theme} Theme */

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} room
 */
function shortened(context, text, room) {
  const characters = [...text];
  while (characters.length > 1 && context.measureText(text).width > room) {
    characters.pop();
    text = `${characters.join("")}…`;
  }
  return characters.length > 2 || !text.endsWith("…") ? text : "";
}

export class Pane {
  /**
   * @param {HTMLElement} element
   * @param {import("./state.js").State} state
   * @param {boolean} ofCpus
   */
  constructor(element, state, ofCpus) {
    this.element = element;
    this.state = state;
    this.ofCpus = ofCpus;
    this.canvas = /** @type {HTMLCanvasElement} */ (element.querySelector("canvas"));
    this.left = 0;
    this.width = 1;
    this.band = !ofCpus && state.trace.work.end.length > 0 ? workBandHeight : 0;
    this.pitch = 22 + this.band;
    /** @type {Sheet | undefined} */
    this.sheet = undefined;
  }

  get laneHeight() {
    return this.pitch - this.band - (this.pitch > 16 ? 3 : 1);
  }

  /** @param {number} size In pixels, where the lanes have room for it. */
  fontSize(size) {
    return Math.min(size, this.pitch - 1);
  }

  /** CPU or thread numbers. */
  get lanes() {
    return this.ofCpus ? this.state.trace.report.cpus : this.state.lanes;
  }

  /** @param {number} time */
  xOf(time) {
    return this.left + ((time - this.state.from) / (this.state.to - this.state.from)) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.state.from + ((x - this.left) / this.width) * (this.state.to - this.state.from);
  }

  /** @param {number} row */
  topOf(row) {
    return row * this.pitch - this.element.scrollTop;
  }

  /** @param {number} y */
  laneAt(y) {
    return this.lanes.at(this.rowAt(y));
  }

  /** @param {number} y */
  rowAt(y) {
    return Math.max(Math.floor((y + this.element.scrollTop) / this.pitch), 0);
  }

  /**
   * Where the figures of the pixel that was last drawn at a place came from.
   * @param {number} lane
   * @param {number} x
   */
  sourceAt(lane, x) {
    const { sheet } = this;
    if (!sheet) return Source.Slices;
    const column = sheet.offsetOf(this.state.from) + Math.floor((x - this.left) * devicePixelRatio);
    return sheet.painted.get(lane)?.source[column] ?? Source.Slices;
  }

  /** @param {number} lane */
  marksOf(lane) {
    return this.state.laneMarks.of({ ofCpus: this.ofCpus, lane });
  }

  layOut() {
    if (this.ofCpus) this.pitch = Math.min(Math.max(Math.floor((innerHeight * 0.47) / this.lanes.length), 10), 30);
    const height = this.lanes.length * this.pitch;
    /** @type {HTMLElement} */ (this.canvas.parentElement).style.height = `${height}px`;
    this.canvas.style.height = `${Math.min(height, this.element.clientHeight)}px`;
  }

  /** @param {number | undefined} lane */
  reveal(lane) {
    const row = this.lanes.indexOf(lane ?? -1);
    this.layOut();
    if (row < 0) return;
    const spare = this.element.clientHeight - this.pitch;
    const top = this.topOf(row);
    const beyond = top < 0 ? top : Math.max(top - spare, 0);
    // A neighbour of the lanes in sight only just comes in, and any other goes to the middle.
    if (beyond !== 0) this.element.scrollTop += Math.abs(beyond) <= this.pitch ? beyond : top - spare / 2;
  }

  /** The rows at the top and bottom edges, with fractions. @type {import("./data.js").Stretch} */
  get rowsInSight() {
    const { scrollTop, clientHeight } = this.element;
    return [scrollTop / this.pitch, (scrollTop + clientHeight) / this.pitch];
  }

  /** @param {number} row */
  scrollToRow(row) {
    this.layOut();
    this.element.scrollTop = Math.round(row * this.pitch);
  }

  /** @param {Theme} theme */
  draw(theme) {
    this.layOut();
    const context = prepareCanvas(this.canvas);
    const ratio = devicePixelRatio;
    this.left = theme.labelWidth;
    this.width = Math.max(this.canvas.clientWidth - this.left, 1);
    const [left, width, height] = [this.left, this.width, this.laneHeight].map((size) =>
      Math.max(Math.round(size * ratio), 1),
    );
    const { from, to, query } = this.state;
    const look = [(to - from).toPrecision(6), width, height, theme.css.paper, query].join();
    if (this.sheet?.look !== look || this.sheet.offsetOf(from) < 0) {
      // Room to spare would only slow a zoom down.
      this.sheet = new Sheet(this.state, width, this.sheet?.look === look ? width : 0, look);
    }
    const offset = this.sheet.offsetOf(from);
    const { lanes } = this;
    const bottom = this.canvas.clientHeight;
    for (
      let row = Math.floor(this.element.scrollTop / this.pitch);
      row < lanes.length && this.topOf(row) < bottom;
      row++
    ) {
      const [lane, top] = [lanes[row], this.topOf(row)];
      const { image, wide, source } = this.sheet.paint(this.ofCpus, lane, height, theme);
      context.putImageData(image, left - offset, Math.round(top * ratio), offset, 0, width, height);
      this.drawName(context, theme, lane, top + this.laneHeight / 2 + 0.5);
      this.drawCaptions(context, theme, wide, top + this.laneHeight / 2 + 0.5);
      this.drawLeftOut(context, theme, source.subarray(offset, offset + width), top + this.laneHeight / 2 + 0.5);
      this.drawMarks(context, theme, lane, top);
      if (this.band > 0) this.drawWork(context, theme, lane, top + this.laneHeight + 1);
    }
    context.save();
    context.beginPath();
    context.rect(this.left, 0, this.width, bottom);
    context.clip();
    this.drawIncident(context, theme, bottom);
    this.drawSelection(context, theme);
    context.restore();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Theme} theme
   * @param {number} lane
   * @param {number} y
   */
  drawName(context, theme, lane, y) {
    const { trace, vivid } = this.state;
    const { cursor, incidentLanes } = this.state;
    const weight = (this.ofCpus ? incidentLanes.cpus : incidentLanes.threads).includes(lane) ? 600 : 400;
    if (cursor?.ofCpus === this.ofCpus && cursor.lane === lane) {
      context.fillStyle = theme.css.rule;
      context.fillRect(4, y - 0.5 - this.laneHeight / 2, this.left - 6, this.laneHeight);
    }
    context.font = `11px ${theme.font}`;
    let room = this.left - 34;
    if (!this.ofCpus) {
      const thread = trace.threads[lane];
      context.fillStyle = theme.tasks[thread.paint];
      context.fillRect(12, y - 5, 8, 9);
      const figure = thread.worst >= 0 && this.left > 200 ? durationText(thread.worst) : "";
      const width = context.measureText(figure).width;
      context.fillStyle = theme.css.faint;
      context.fillText(figure, this.left - 8 - width, y);
      room -= width + 4;
    }
    context.font = `${weight} ${this.fontSize(12)}px ${theme.font}`;
    context.fillStyle = this.ofCpus || vivid[lane] ? theme.css.ink : theme.css.faint;
    if (this.ofCpus) context.fillText(`CPU ${lane}`, 12, y);
    else context.fillText(threadText(trace.threads[lane]), 26, y, room);
  }

  /**
   * Names on a CPU's slices, and lengths on a thread's delays.
   * @param {CanvasRenderingContext2D} context
   * @param {Theme} theme
   * @param {number[]} wide
   * @param {number} y
   */
  drawCaptions(context, theme, wide, y) {
    const {
      trace: { slices, threads },
      vivid,
    } = this.state;
    context.font = `${this.fontSize(11)}px ${theme.font}`;
    for (const i of wide) {
      const from = Math.max(this.xOf(this.ofCpus ? slices.begin[i] : slices.ready[i]), this.left);
      const room = Math.min(this.xOf(this.ofCpus ? slices.end[i] : slices.begin[i]), this.left + this.width) - from - 7;
      if (room < (this.ofCpus ? 24 : 48)) continue;
      const onVivid = this.ofCpus ? theme.css["on-task"] : theme.css.paper;
      context.fillStyle = vivid[slices.thread[i]] ? onVivid : theme.css.ink;
      const length = durationText(slices.begin[i] - slices.ready[i]);
      const still = (slices.kind[i] & (Kind.mask | Kind.cut)) === (Kind.OnlyWait | Kind.cut);
      const text = this.ofCpus
        ? threads[slices.thread[i]].name
        : still
          ? `≥ ${length}`
          : room > 110
            ? `waited ${length}`
            : length;
      context.fillText(shortened(context, text, room), from + 4, y);
    }
  }

  /**
   * Names the dots, wherever they have room for it.
   * @param {CanvasRenderingContext2D} context
   * @param {Theme} theme
   * @param {Uint8Array} source Of the pixels in view.
   * @param {number} y
   */
  drawLeftOut(context, theme, source, y) {
    const text = "left out";
    for (let from = 0, to = 0; (from = source.indexOf(Source.LeftOut, to)) >= 0;) {
      to = source.indexOf(Source.Slices, from);
      if (to < 0) to = source.length;
      if (to - from < 120 * devicePixelRatio) continue;
      const { width } = context.measureText(text);
      const x = this.left + (from + to) / 2 / devicePixelRatio - width / 2;
      context.fillStyle = theme.css.lane;
      context.fillRect(x - 4, y - 0.5 - this.laneHeight / 2, width + 8, this.laneHeight);
      context.fillStyle = theme.css.faint;
      context.fillText(text, x, y);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Theme} theme
   * @param {number} lane
   * @param {number} top
   */
  drawMarks(context, theme, lane, top) {
    const { time } = this.state.trace.marks;
    const marks = this.marksOf(lane);
    context.beginPath();
    for (let at = firstFrom(marks, time, this.state.from); time[marks[at]] <= this.state.to;) {
      const x = this.xOf(time[marks[at]]);
      context.moveTo(x - 4, top);
      context.lineTo(x + 4, top);
      context.lineTo(x, top + 7);
      at = Math.max(firstFrom(marks, time, this.timeAt(x + 3)), at + 1);
    }
    context.fillStyle = theme.css.ink;
    context.fill();
    const { mark, from, to } = this.state;
    if (!(time[mark] >= from && time[mark] <= to && marks.includes(mark))) return;
    const x = this.xOf(time[mark]);
    context.fill(new Path2D(`M${x - 7} ${top}h14l-6 10v${this.laneHeight - 10}h-2V${top + 10}z`));
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Theme} theme
   * @param {number} lane
   * @param {number} top
   */
  drawWork(context, theme, lane, top) {
    context.font = `10px ${theme.font}`;
    for (const { name, x, width } of workInView(this, lane)) {
      context.fillStyle = theme.css.faint;
      context.fillRect(x, top, width, this.band - 1);
      if (width < 4) continue;
      context.fillStyle = theme.css.rule;
      context.fillRect(x + 1, top, width - 2, this.band - 1);
      context.fillStyle = theme.css.ink;
      if (width > 24) context.fillText(shortened(context, name, width - 7), x + 4, top + this.band / 2);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Theme} theme
   * @param {number} bottom
   */
  drawIncident(context, theme, bottom) {
    const { incident } = this.state;
    if (!incident) return;
    const [from, to] = incident.time.map((time) =>
      Math.round(Math.min(Math.max(this.xOf(time), 0), this.left + this.width + 1)),
    );
    context.fillStyle = `${theme.css.ink}66`;
    for (const x of [from, to]) context.fillRect(x, 0, 1, bottom);
    const victim = this.ofCpus ? -1 : this.lanes.indexOf(incident.thread);
    context.strokeStyle = theme.css.ink;
    context.lineWidth = 1;
    if (victim >= 0) context.strokeRect(from + 0.5, this.topOf(victim) + 0.5, to - from, this.laneHeight - 1);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Theme} theme
   */
  drawSelection(context, theme) {
    const {
      slice,
      trace: { slices, labels },
    } = this.state;
    const row = this.lanes.indexOf((this.ofCpus ? slices.cpu : slices.thread)[slice]);
    if (row < 0 || (this.ofCpus && (slices.kind[slice] & Kind.mask) === Kind.OnlyWait)) return;
    /** @param {number} time Far outside the canvas, coordinates lose their precision. */
    const near = (time) => Math.min(Math.max(this.xOf(time), -1e5), 1e5);
    const [begin, top] = [near(slices.begin[slice]), this.topOf(row)];
    context.strokeStyle = context.fillStyle = theme.css.ink;
    context.lineWidth = 2;
    context.strokeRect(begin, top + 1, Math.max(near(slices.end[slice]) - begin, 1), this.laneHeight - 2);
    if (slices.cause[slice] === Cause.None) return;

    // An interrupt has no lane among the threads, so its arrow starts in the lane of the thread that it woke.
    const waker = this.ofCpus ? slices.wakerCpu[slice] : labels.thread[slices.waker[slice]];
    const wakerRow = this.lanes.indexOf(waker);
    const [x, y] = [near(slices.ready[slice]), top + this.laneHeight - 2];
    const fromY = wakerRow < 0 || wakerRow === row ? y : this.topOf(wakerRow) + this.laneHeight / 2;
    const path = new Path2D(`M${x} ${fromY}V${y}H${begin}`);
    const level = begin - x > 8 || fromY === y;
    const tip = level ? `M${begin} ${y}l-8 -4v8z` : `M${x} ${y}l-4 ${fromY < y ? -8 : 8}h8z`;
    const ends = new Path2D(`${tip}M${x - 3} ${fromY}a3 3 0 1 0 6 0a3 3 0 1 0 -6 0`);
    context.strokeStyle = theme.css.paper;
    context.lineWidth = 3.5;
    context.stroke(path);
    context.strokeStyle = theme.css.ink;
    context.lineWidth = 1.5;
    context.stroke(path);
    context.fill(ends);
  }
}
