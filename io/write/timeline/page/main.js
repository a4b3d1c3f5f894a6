// Loads the trace, and redraws once a frame when anything has changed.
import { connectControls } from "./controls.js";
import { loadTrace } from "./data.js";
import { byId } from "./dom.js";
import { counted } from "./format.js";
import { hideTooltip, showSelection } from "./inspect.js";
import { Pane } from "./lanes.js";
import { drawAxis, drawOverview } from "./overview.js";
import { buildPanel } from "./panel.js";
import { readTheme } from "./pixels.js";
import { State } from "./state.js";

/** @param {State} state */
function writeHeading({ trace: { report }, query, story, matches, lanes, from, to }) {
  const count = query.trim() ? `${counted(matches, "thread")} found` : counted(matches, "thread");
  const first = query.trim()
    ? ""
    : story >= 0
      ? "the incident's first, then "
      : report.selects
        ? "selected first, then "
        : "";
  byId("thread-count").textContent =
    `${count}, ${first}by worst delay${lanes.length < matches ? "; search to reach the last ones" : ""}`;
  const whole = report.stretches.some(([begin, end]) => begin <= from && to <= end);
  byId("summary-note").textContent = whole ? "" : "The faded parts are summarised";
}

async function main() {
  const state = new State(await loadTrace());
  const [cpus, threads] = [new Pane(byId("cpus"), state, true), new Pane(byId("threads"), state, false)];

  let pending = false;
  const draw = () => {
    pending = false;
    const theme = readTheme(state.trace.report.paints);
    writeHeading(state);
    drawOverview(state, theme);
    drawAxis(state, theme);
    cpus.draw(theme);
    threads.draw(theme);
    document.body.dataset.view = state.fragment;
  };
  const redraw = () => {
    if (!pending) requestAnimationFrame(draw);
    pending = true;
  };

  let saving = 0;
  state.listeners.push((reveal) => {
    hideTooltip();
    showSelection(state);
    if (reveal) cpus.reveal(reveal.cpu);
    if (reveal) threads.reveal(reveal.thread);
    redraw();
    // Browsers limit how often the address may change.
    clearTimeout(saving);
    saving = setTimeout(() => history.replaceState(null, "", state.fragment), 150);
  });
  for (const { element } of [cpus, threads]) {
    element.addEventListener("scroll", redraw);
    new ResizeObserver(redraw).observe(element);
  }
  addEventListener("resize", redraw);
  addEventListener("hashchange", () => state.restore(location.hash));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

  buildPanel(state);
  connectControls(state, [cpus, threads]);
  state.restore(location.hash);
  state.changed();
}

void main();
