// The tabs beside the timeline.
import { byId, make, makeList } from "./dom.js";
import { capitalised, counted } from "./format.js";
import { buildIncidents } from "./incidents.js";
import { buildLatency } from "./latency.js";

/** @param {import("./state.js").State} state */
export function buildPanel(state) {
  const { facts, warnings, subtitle } = state.trace.report;
  byId("subtitle").textContent = subtitle;
  byId("mark-key").hidden = state.trace.marks.time.length === 0;
  byId("left-out-key").hidden = state.trace.summary.columns === 0;
  const sentences = warnings.map((text) => make("p", "warning", `${capitalised(text)}.`));
  byId("trace").append(...sentences, makeList(facts));

  const tabs = [...document.querySelectorAll("[role=tab]")].map((button) => {
    const id = button.getAttribute("aria-controls") ?? "";
    button.addEventListener("click", () => state.openTab(id));
    return { button, id };
  });
  /** The table is slow to build, so it waits until it is asked for. @type {(() => void) | undefined} */
  let updateLatency;
  let shown = "";
  state.listeners.push(() => {
    for (const { button, id } of shown === state.tab ? [] : tabs) {
      button.ariaSelected = `${id === state.tab}`;
      byId(id).hidden = id !== state.tab;
    }
    shown = state.tab;
    if (shown === "latency") (updateLatency ??= buildLatency(state))();
  });
  buildIncidents(state);

  const badge = byId("warning-count");
  badge.textContent = counted(warnings.length, "warning");
  badge.hidden = warnings.length === 0;
  badge.addEventListener("click", () => state.openTab("trace"));
}
