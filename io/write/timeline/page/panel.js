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
  const sentences = warnings.map((text) => make("p", "warning", `${capitalised(text)}.`));
  byId("trace").append(...sentences, makeList(facts));
  buildIncidents(state);

  const tabs = [...document.querySelectorAll("[role=tab]")];
  /** @param {string | null} id */
  const openTab = (id) => {
    if (id === "latency" && !byId(id).hasChildNodes()) buildLatency(state);
    for (const tab of tabs) {
      const own = tab.getAttribute("aria-controls") ?? "";
      tab.ariaSelected = `${own === id}`;
      byId(own).hidden = own !== id;
    }
  };
  for (const tab of tabs) tab.addEventListener("click", () => openTab(tab.getAttribute("aria-controls")));
  openTab("incidents");

  const badge = byId("warning-count");
  badge.textContent = counted(warnings.length, "warning");
  badge.hidden = warnings.length === 0;
  badge.addEventListener("click", () => openTab("trace"));
}
