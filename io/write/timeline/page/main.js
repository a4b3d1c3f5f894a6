// Loads the trace, and redraws once a frame when anything has changed.
import { Address } from "./address.js";
import { loadTrace } from "./data.js";
import { byId } from "./dom.js";
import { counted } from "./format.js";
import { connectKeys } from "./keys.js";
import { Pane } from "./lanes.js";
import { drawAxis, drawOverview } from "./overview.js";
import { buildPanel } from "./panel.js";
import { readTheme } from "./pixels.js";
import { connectPointer } from "./pointer.js";
import { buildSelection } from "./selection.js";
import { State } from "./state.js";
import { hideTooltip } from "./tooltip.js";

/** @param {State} state */
function writeHeading({ trace: { report }, searching, story, matches, lanes, from, to }) {
  const first = story >= 0 ? "the incident's first, then " : report.selects ? "selected first, then " : "";
  const order = searching ? " found, best match first" : `, ${first}by worst delay`;
  byId("thread-count").textContent =
    `${counted(matches, "thread")}${order}${lanes.length < matches ? "; search to reach the last ones" : ""}`;
  const whole = report.stretches.some(([begin, end]) => begin <= from && to <= end);
  byId("summary-note").textContent = whole ? "" : "Faded parts are summarised, dotted ones left out";
}

async function main() {
  const state = new State(await loadTrace());
  const [cpus, threads] = [new Pane(byId("cpus"), state, true), new Pane(byId("threads"), state, false)];
  const address = new Address(state, [cpus, threads]);

  let pending = false;
  const draw = () => {
    pending = false;
    const theme = readTheme(state.trace.report.paints);
    writeHeading(state);
    drawOverview(state, theme);
    drawAxis(state, theme);
    cpus.draw(theme);
    threads.draw(theme);
    document.body.dataset.view = address.fragment;
  };
  const redraw = () => {
    if (!pending) requestAnimationFrame(draw);
    pending = true;
  };

  state.listeners.push((reveal) => {
    hideTooltip();
    if (reveal) cpus.reveal(reveal.cpu);
    if (reveal) threads.reveal(reveal.thread);
    redraw();
  });
  for (const { element } of [cpus, threads]) {
    element.addEventListener("scroll", redraw);
    new ResizeObserver(redraw).observe(element);
  }
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

  buildSelection(state);
  buildPanel(state);
  connectPointer(state, [cpus, threads]);
  connectKeys(state, [cpus, threads]);
  address.restore();
}

void main();
