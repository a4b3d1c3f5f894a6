// The painted lanes of one pane at one zoom. It reaches past the view, so that panning only copies pixels.
import { Bins } from "./bins.js";
import { LanePixels } from "./pixels.js";

const mostPaintedLanes = 200;

export class Sheet {
  /**
   * @param {import("./state.js").State} state
   * @param {number} width Of the view, in device pixels.
   * @param {number} spare The most pixels to add on each side.
   * @param {string} look Stands for all else that the pixels depend on.
   */
  constructor({ trace, from, to, vivid }, width, spare, look) {
    const [first, last] = trace.report.window;
    const pixel = (to - from) / width;
    const [before, after] = [from - first, last - to].map((time) => Math.min(Math.ceil(time / pixel), spare));
    this.bins = new Bins({ trace, from: from - before * pixel, to: to + after * pixel, vivid }, before + width + after);
    this.width = width;
    this.look = look;
    /** @type {Map<number, {image: ImageData, wide: number[], source: Uint8Array}>} */
    this.painted = new Map();
  }

  /** @param {number} from Where the view begins. The result is negative if the sheet does not cover the view. */
  offsetOf(from) {
    const offset = Math.round((from - this.bins.from) * this.bins.scale);
    return offset + this.width <= this.bins.width ? offset : -1;
  }

  /**
   * @param {boolean} ofCpu
   * @param {number} lane
   * @param {number} height
   * @param {import("./pixels.js").Theme} theme
   */
  paint(ofCpu, lane, height, theme) {
    const known = this.painted.get(lane);
    if (known) return known;
    const pixels = new LanePixels(this.bins, height, theme);
    if (ofCpu) {
      this.bins.sumCpu(lane);
      pixels.paintCpu();
    } else {
      this.bins.sumThread(lane);
      pixels.paintThread(lane);
    }
    const painted = { image: pixels.image, wide: this.bins.wide, source: this.bins.source.slice() };
    if (this.painted.size === mostPaintedLanes) this.painted.clear();
    this.painted.set(lane, painted);
    return painted;
  }
}
