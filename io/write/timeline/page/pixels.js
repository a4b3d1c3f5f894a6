// Paints Bins straight into pixels, which is many times faster than a rectangle for each column.
import { Source } from "./bins.js";

const roles = /** @type {const} */ ([
  "paper",
  "lane",
  "rule",
  "ink",
  "faint",
  "waiting",
  "blocked",
  "asleep",
  "others",
  "on-task",
]);

/**
 * @param {string} colour As #rrggbb.
 * @param {string} under
 * @param {number} opacity
 */
function pixelOf(colour, under = colour, opacity = 1) {
  /** @type {(text: string, at: number) => number} */
  const channel = (text, at) => parseInt(text.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => channel(colour, at) * opacity + channel(under, at) * (1 - opacity));
  return new Uint32Array(Uint8Array.of(...mixed, 255).buffer)[0];
}

/** @typedef {ReturnType<typeof readTheme>} Theme */
/** @param {number} paints */
export function readTheme(paints) {
  const style = getComputedStyle(document.body);
  /** @param {string} name */
  const read = (name) => style.getPropertyValue(`--${name}`).trim();
  const css = /** @type {Record<(typeof roles)[number], string>} */ (
    Object.fromEntries(roles.map((role) => [role, read(role)]))
  );
  const tasks = Array.from({ length: paints }, (_, i) => read(`task${i}`));
  /** @param {number} opacity */
  const palette = (opacity) => ({
    pixel: Object.fromEntries(roles.map((role) => [role, pixelOf(css[role], css.lane, opacity)])),
    vivid: tasks.map((task) => pixelOf(task, css.lane, opacity)),
    pale: tasks.map((task) => pixelOf(task, css.lane, 0.42 * opacity)),
    paleWaiting: pixelOf(css.waiting, css.lane, 0.42 * opacity),
  });
  return {
    css,
    tasks,
    font: style.fontFamily,
    labelWidth: parseFloat(read("labels")),
    solid: palette(1),
    faded: palette(0.6),
  };
}

/**
 * Sizes a canvas to its box, and returns its context, which then works in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function prepareCanvas(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
    Math.max(Math.round(size * devicePixelRatio), 1),
  );
  if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.textBaseline = "middle";
  return context;
}

/** One lane's worth of device pixels. */
export class LanePixels {
  /**
   * @param {import("./bins.js").Bins} bins
   * @param {number} height
   * @param {Theme} theme
   */
  constructor(bins, height, theme) {
    this.bins = bins;
    this.height = height;
    this.theme = theme;
    this.image = new ImageData(bins.width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.unit = Math.max(Math.round(devicePixelRatio), 1);
  }

  /**
   * @param {number} x
   * @param {number} bottom
   * @param {number} height
   * @param {number} pixel
   */
  bar(x, bottom, height, pixel) {
    const {
      pixels,
      bins: { width },
    } = this;
    for (let at = (bottom - 1) * width + x, rows = height; rows > 0; rows--, at -= width) pixels[at] = pixel;
  }

  /** @param {number} x */
  hatch(x) {
    const period = 6 * this.unit;
    for (let y = period - 1 - (x % period); y < this.height; y += period)
      this.pixels[y * this.bins.width + x] = this.theme.solid.pixel.faint;
  }

  /** @param {number} x */
  stipple(x) {
    const period = 4 * this.unit;
    if (x % period >= this.unit) return;
    for (let y = this.unit; y <= this.height; y += period) this.bar(x, y, this.unit, this.theme.solid.pixel.others);
  }

  /** @param {number} x */
  paletteAt(x) {
    return this.bins.source[x] === Source.Summary ? this.theme.faded : this.theme.solid;
  }

  /** @param {number} share Anything at all is high enough to see. */
  heightOf(share) {
    const least = Math.min(3 * this.unit, this.height >> 2);
    return share > 0 ? Math.min(Math.max(Math.round(share * this.height), least), this.height) : 0;
  }

  paintCpu() {
    const { bins, height, theme } = this;
    const { threads } = bins.trace;
    const { lane } = theme.solid.pixel;
    this.pixels.fill(lane);
    for (let x = 0; x < bins.width; x++) {
      if (bins.source[x] === Source.LeftOut) this.stipple(x);
      const palette = this.paletteAt(x);
      const vivid = this.heightOf(bins.running[x]);
      const pale = Math.min(this.heightOf(bins.runningPale[x]), height - vivid);
      if (vivid > 0) this.bar(x, height, vivid, palette.vivid[threads[bins.owner[x]].paint]);
      if (pale > 0) this.bar(x, height - vivid, pale, palette.pale[threads[bins.owner[x + bins.width]].paint]);
      if (bins.unknown[x] > 0) this.hatch(x);
    }
    // A line between neighbours, which may have the same paint.
    for (const slice of bins.wide) {
      const x = Math.floor((bins.trace.slices.begin[slice] - bins.from) * bins.scale);
      if (x > 0 && bins.running[x - 1] + bins.runningPale[x - 1] > 0.9) this.bar(x, height, height, lane);
    }
  }

  /** @param {number} thread */
  paintThread(thread) {
    const { bins, height, theme, unit } = this;
    const vivid = bins.vivid[thread] === 1;
    const { paint } = bins.trace.threads[thread];
    const middle = height >> 1;
    this.pixels.fill(theme.solid.pixel.lane);
    for (let x = 0; x < bins.width; x++) {
      if (bins.source[x] === Source.LeftOut) this.stipple(x);
      const palette = this.paletteAt(x);
      const notable = bins.notable[x] > 0;
      const running = Math.min(this.heightOf(bins.running[x]), notable ? middle : height);
      const waiting = Math.min(notable ? height : Math.round(bins.waiting[x] * height), height - running);
      if (bins.unknown[x] > 0.5) this.hatch(x);
      else if (bins.blocked[x] > bins.asleep[x]) this.bar(x, middle + 3 * unit, 6 * unit, palette.pixel.blocked);
      else if (bins.asleep[x] > 0) this.bar(x, middle + unit, unit, palette.pixel.asleep);
      this.bar(x, height, running, (vivid ? palette.vivid : palette.pale)[paint]);
      this.bar(x, height - running, waiting, vivid ? palette.pixel.waiting : palette.paleWaiting);
    }
  }
}
