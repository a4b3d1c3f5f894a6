// Keeps the view in the address, so that a link or a reload shows the same thing, and Back undoes a jump.
import { parseTime, timeText } from "./format.js";
import { figureNames, tabNames, usualOrder } from "./state.js";

/**
 * @param {string | null} text
 * @param {number} count
 * @returns {number} -1 unless it is below `count`.
 */
function indexIn(text, count) {
  return /^\d+$/.test(text ?? "") && Number(text) < count ? Number(text) : -1;
}

export class Address {
  /**
   * @param {import("./state.js").State} state
   * @param {import("./lanes.js").Pane[]} panes
   */
  constructor(state, panes) {
    this.state = state;
    this.panes = panes;
    this.timer = 0;
    history.scrollRestoration = "manual";
    addEventListener("popstate", () => this.restore());
    state.listeners.push(() => this.saveSoon());
    for (const { element } of panes) element.addEventListener("scroll", () => this.saveSoon());
    state.beforeJump = () => {
      this.save();
      const before = this.fragment;
      queueMicrotask(() => this.fragment !== before && this.write("pushState"));
    };
  }

  get fragment() {
    const { trace, from, to, story, repeat, slice, mark, cursor, query, tab, order } = this.state;
    const fields = [`time=${[from, to].map((time) => timeText(trace.report.origin, time, 9))}`];
    if (story >= 0) fields.push(`incident=${story + 1}.${repeat + 1}`);
    if (slice >= 0) fields.push(`slice=${slice}`);
    if (mark >= 0) fields.push(`mark=${mark}`);
    if (cursor) fields.push(`${cursor.ofCpus ? "cpu" : "thread"}=${cursor.lane}`);
    for (const { element, rowsInSight } of this.panes) {
      if (element.scrollHeight <= element.clientHeight) continue;
      fields.push(`${element.id}=${rowsInSight.map((row) => Number(row.toFixed(2))).join("-")}`);
    }
    if (tab !== tabNames[0]) fields.push(`tab=${tab}`);
    if (order.column !== usualOrder.column || order.ascending) {
      fields.push(`sort=${order.column}${order.ascending ? ".up" : ""}`);
    }
    if (query) fields.push(new URLSearchParams({ find: query }).toString());
    return `#${fields.join("&")}`;
  }

  /** @param {"pushState" | "replaceState"} method */
  write(method) {
    try {
      history[method](null, "", this.fragment);
    } catch (error) {
      // A viewer of attachments may show the page in a frame that has no address of its own.
      if (!(error instanceof DOMException && error.name === "SecurityError")) throw error;
    }
  }

  save() {
    clearTimeout(this.timer);
    if (location.hash !== this.fragment) this.write("replaceState");
  }

  /** Browsers limit how often the address may change. */
  saveSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), 150);
  }

  /** Whatever makes no sense in the address is ignored. Without a time, the worst incident opens. */
  restore() {
    const { state } = this;
    const { report } = state.trace;
    const fields = new URLSearchParams(location.hash.slice(1));
    const [from, to] = (fields.get("time") ?? "").split(",").map((text) => parseTime(report.origin, text));
    const [story, repeat = 1] = (fields.get("incident") ?? (from < to ? "0" : "1")).split(".").map(Number);
    const exists = report.stories[story - 1]?.repeats[repeat - 1] !== undefined;
    [state.story, state.repeat] = exists ? [story - 1, repeat - 1] : [-1, 0];
    state.query = fields.get("find") ?? "";
    state.tab = tabNames.find((name) => name === fields.get("tab")) ?? tabNames[0];
    const [column, direction] = (fields.get("sort") ?? "").split(".");
    state.order = figureNames.includes(column) ? { column, ascending: direction === "up" } : usualOrder;
    this.restoreSelection(fields);
    state.arrangeLanes();
    if (from < to) state.show(from, to);
    else if (exists) state.frameIncident();
    else state.show(...report.window);
    for (const pane of this.panes) this.restoreScroll(pane, fields.get(pane.element.id));
  }

  /** @param {URLSearchParams} fields */
  restoreSelection(fields) {
    const { state } = this;
    const { report, threads, slices, marks } = state.trace;
    state.slice = indexIn(fields.get("slice"), report.slices);
    state.mark = state.slice < 0 ? indexIn(fields.get("mark"), marks.time.length) : -1;
    const time = marks.time[state.mark] ?? slices.begin[state.slice] ?? NaN;
    const cpu = indexIn(fields.get("cpu"), Infinity);
    const thread = indexIn(fields.get("thread"), threads.length);
    state.cursor = undefined;
    if (report.cpus.includes(cpu)) state.cursor = { ofCpus: true, lane: cpu, time };
    if (thread > 0) state.cursor = { ofCpus: false, lane: thread, time };
  }

  /**
   * The window may be smaller than it was, but a selection that was in sight stays so.
   * @param {import("./lanes.js").Pane} pane
   * @param {string | null} rows
   */
  restoreScroll(pane, rows) {
    const [top, bottom] = (rows ?? "").split("-").map(parseFloat);
    const { selectedLanes, incidentLanes } = this.state;
    const selected = pane.ofCpus ? selectedLanes.cpu : selectedLanes.thread || undefined;
    pane.scrollToRow(top < bottom ? top : 0);
    if (!(top < bottom)) return pane.reveal(selected ?? (pane.ofCpus ? incidentLanes.cpus[0] : undefined));
    const row = pane.lanes.indexOf(selected ?? -1);
    if (row > top - 0.1 && row + 1 < bottom + 0.1) pane.reveal(selected);
  }
}
