// Numbers as people read them. Times are nanoseconds since the trace's first event, which a double holds exactly.

/** @typedef {[seconds: number, nanoseconds: number]} Origin */

/** @param {number} ns */
export function durationText(ns) {
  if (!(ns >= 0)) return "unknown";
  if (ns < 1e3) return `${Math.round(ns)} ns`;
  const [value, unit] = ns < 999.5e3 ? [ns / 1e3, "us"] : ns < 999.5e6 ? [ns / 1e6, "ms"] : [ns / 1e9, "s"];
  return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

/**
 * Seconds on the trace's clock, cut as the rows cut them.
 * @param {Origin} origin
 * @param {number} time
 */
export function timeText([seconds, nanoseconds], time, decimals = 6) {
  const total = nanoseconds + Math.round(time);
  const fraction = String(total % 1e9)
    .padStart(9, "0")
    .slice(0, decimals);
  return `${seconds + Math.floor(total / 1e9)}${fraction && "."}${fraction}`;
}

/**
 * @param {Origin} origin
 * @param {string} text
 */
export function parseTime([seconds, nanoseconds], text) {
  const [whole, fraction = ""] = text.split(".");
  return (parseInt(whole, 10) - seconds) * 1e9 + Number(fraction.padEnd(9, "0").slice(0, 9)) - nanoseconds;
}

/**
 * At most about `most` round times.
 * @param {Origin} origin
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
export function ticksOf(origin, from, to, most) {
  const least = Math.max((to - from) / most, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  const decimals = Math.max(9 - Math.floor(Math.log10(step) + 1e-9), 0);
  const offset = step > 1e9 ? (origin[0] % (step / 1e9)) * 1e9 + origin[1] : origin[1];
  const ticks = [];
  for (let time = Math.ceil((from + offset) / step) * step - offset; time <= to; time += step) {
    ticks.push({ time, label: timeText(origin, time, decimals) });
  }
  return ticks;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
