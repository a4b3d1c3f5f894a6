// The table of `timehist latency`, sortable, with a histogram for each thread.
import { threadText } from "./data.js";
import { bringIntoView, byId, make, makeButton } from "./dom.js";
import { counted, durationText } from "./format.js";
import { figureNames } from "./state.js";

/** @typedef {import("./data.js").LatencyRow} LatencyRow */

const millisecondBits = 21;

/**
 * @param {LatencyRow} row
 * @param {number} first
 * @param {number} last
 */
function makeHistogram({ histogram }, first, last) {
  const most = Math.max(...histogram);
  const element = make("span", "histogram");
  for (let bits = first; bits <= last; bits++) {
    const bar = element.appendChild(make("i", bits >= millisecondBits ? "late" : ""));
    const count = histogram[bits] ?? 0;
    bar.style.height = count > 0 ? `${2 + (17 * count) / most}px` : "0";
    bar.title = `${durationText(Math.floor(2 ** (bits - 1)))} to ${durationText(2 ** bits)}: ${counted(count, "delay")}`;
  }
  return element;
}

/**
 * @param {LatencyRow} row
 * @param {string} name
 */
function makeFigure({ figures, few }, name) {
  const value = figures[name];
  const text = name === "count" ? value.toLocaleString("en") : value < 0 ? "–" : durationText(value);
  return few.includes(name) && value >= 0 ? make("td", "faint", `${text}*`) : make("td", "", text);
}

/**
 * Returns a function that brings the table up to date with the state.
 * @param {import("./state.js").State} state
 */
export function buildLatency(state) {
  const {
    threads,
    report: {
      latency: { rows, threads: total },
    },
  } = state.trace;
  if (rows.length === 0) {
    byId("latency").append(make("p", "faint", "No delays were measured."));
    return () => {};
  }
  const used = rows.flatMap(({ histogram }) => histogram.flatMap((count, bits) => (count > 0 ? [bits] : [])));
  const [first, last] = used.length > 0 ? [Math.min(...used), Math.max(...used)] : [0, 0];

  const bodies = new Map(
    rows.map((row) => {
      const still =
        row.stillWaiting >= 0 ? `Still waiting at the end, for at least ${durationText(row.stillWaiting)}` : "";
      const name = make(
        "td",
        "",
        make("span", "line", make("b", "", threadText(threads[row.thread])), makeHistogram(row, first, last)),
        make("span", "faint", still),
      );
      name.colSpan = figureNames.length;
      const body = make(
        "tbody",
        "",
        make("tr", "", name),
        make("tr", "", ...figureNames.map((figure) => makeFigure(row, figure))),
      );
      body.tabIndex = 0;
      body.addEventListener("click", () => state.showWorstDelay(row.thread));
      body.addEventListener("keydown", ({ key }) => key === "Enter" && body.click());
      return [row, body];
    }),
  );

  const heads = figureNames.map((name) =>
    make(
      "th",
      "",
      makeButton([name], () => state.sortBy(name)),
    ),
  );
  const table = make("table", "", make("thead", "", make("tr", "", ...heads)));
  const sort = () => {
    const { column, ascending } = state.order;
    const direction = ascending ? "ascending" : "descending";
    heads.forEach((head, i) => (head.ariaSort = figureNames[i] === column ? direction : null));
    /** @param {LatencyRow} row */
    const key = (row) => (column === "max" ? Math.max(row.figures.max, row.stillWaiting) : row.figures[column]);
    const sorted = [...bodies].sort(([a], [b]) => (ascending ? 1 : -1) * (key(a) - key(b)));
    table.append(...sorted.map(([, body]) => body));
  };

  const which = rows.length < total ? `The ${rows.length} worst of ${counted(total, "thread")}. ` : "";
  const scale = `${durationText(Math.floor(2 ** (first - 1)))} to ${durationText(2 ** last)}`;
  byId("latency").append(
    make(
      "p",
      "faint",
      `Time spent waiting for a CPU. ${which}Histograms double at each step from ${scale}, and change colour at 1 ms. Click a thread for its worst delay.`,
    ),
    table,
    make("p", "faint", "* Too few delays for this percentile: it is just the maximum."),
  );

  let [sortedBy, marked] = ["", -1];
  return () => {
    const order = JSON.stringify(state.order);
    if (sortedBy !== order) sort();
    sortedBy = order;
    const { thread } = state;
    if (marked === thread) return;
    marked = thread;
    for (const [row, body] of bodies) {
      body.ariaCurrent = row.thread === thread ? "true" : null;
      if (row.thread === thread) bringIntoView(body, byId("latency"));
    }
  };
}
