// The pointer, the wheel, the keys and the buttons.
import { byId } from "./dom.js";
import { hideTooltip, showTooltip, sliceAt } from "./inspect.js";

/** @typedef {import("./state.js").State} State */

/**
 * A press that hardly moves is a click.
 * @param {HTMLElement} element
 * @param {{drag: (now: PointerEvent, before: PointerEvent, press: PointerEvent) => void,
 *          click: (event: PointerEvent) => void, hover?: (event: PointerEvent) => void}} actions
 */
function followPointer(element, { drag, click, hover }) {
  /** @type {{press: PointerEvent, last: PointerEvent} | undefined} */
  let held;
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    held = { press: event, last: event };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!held || !event.isPrimary) return hover?.(event);
    const { press, last } = held;
    if (last === press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < 4) return;
    drag(event, last, press);
    held.last = event;
  });
  element.addEventListener("pointerup", (event) => held && held.last === held.press && click(event));
  element.addEventListener("lostpointercapture", () => (held = undefined));
}

/** @param {import("./lanes.js").Pane} pane */
function controlPane(pane) {
  const { state, canvas } = pane;
  followPointer(canvas, {
    drag(now, before) {
      pane.element.scrollTop += before.clientY - now.clientY;
      state.pan((before.clientX - now.clientX) / pane.width);
    },
    click({ offsetX, offsetY }) {
      const lane = pane.laneAt(offsetY);
      if (offsetX < pane.left && !pane.ofCpus && lane) state.showWorstDelay(lane);
      else state.select(sliceAt(pane, offsetX, offsetY));
    },
    hover: (event) => showTooltip(pane, event),
  });
  canvas.addEventListener("pointerleave", hideTooltip);
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (event.offsetX < pane.left) return;
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        state.pan(((event.deltaX || event.deltaY) * unit) / pane.width);
      } else {
        // A pinch comes as a wheel with the control key, in much smaller steps.
        const step = event.deltaY * unit * (event.ctrlKey ? 0.01 : 0.003);
        state.zoom(Math.exp(Math.min(Math.max(step, -1), 1)), (event.offsetX - pane.left) / pane.width);
      }
    },
    { passive: false },
  );
}

/** @param {State} state */
function controlOverview(state) {
  const canvas = byId("overview");
  const [first, last] = state.trace.report.window;
  /** @param {PointerEvent} event */
  const timeOf = ({ clientX }) => {
    const { left, width } = canvas.getBoundingClientRect();
    return first + Math.min(Math.max((clientX - left) / width, 0), 1) * (last - first);
  };
  followPointer(canvas, {
    drag: (now, _, press) => state.show(Math.min(timeOf(now), timeOf(press)), Math.max(timeOf(now), timeOf(press))),
    click: (event) => state.pan((timeOf(event) - state.from) / (state.to - state.from) - 0.5),
  });
}

/**
 * @param {State} state
 * @param {import("./lanes.js").Pane[]} panes
 */
export function connectControls(state, panes) {
  panes.forEach(controlPane);
  controlOverview(state);

  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const stories = state.trace.report.stories.length;
  /** The keys, the id of a button if there is one, and what they do. @type {[string[], string, () => void][]} */
  const actions = [
    [["w", "+", "="], "zoom-in", () => state.zoom(1 / 1.6)],
    [["s", "-"], "zoom-out", () => state.zoom(1.6)],
    [["0", "home"], "zoom-all", () => state.show(...state.trace.report.window)],
    [["?"], "show-help", () => help.showModal()],
    [["a", "arrowleft"], "", () => state.pan(-0.15)],
    [["d", "arrowright"], "", () => state.pan(0.15)],
    [["arrowup"], "", () => byId("threads").scrollBy(0, -66)],
    [["arrowdown"], "", () => byId("threads").scrollBy(0, 66)],
    [["n"], "", () => stories > 0 && state.openStory((state.story + 1) % stories)],
    [["p"], "", () => stories > 0 && state.openStory(state.story > 0 ? state.story - 1 : stories - 1)],
    [["/"], "", () => search.focus()],
    [["escape"], "", () => (state.slice >= 0 ? state.select(-1) : state.openStory(-1))],
  ];
  for (const [, id, action] of actions) if (id) byId(id).addEventListener("click", action);
  addEventListener("keydown", (event) => {
    if (event.target === search || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
    const found = actions.find(([keys]) => keys.includes(event.key.toLowerCase()));
    if (!found) return;
    event.preventDefault();
    found[2]();
  });

  search.addEventListener("input", () => state.search(search.value));
  search.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") state.search("");
    if (key === "Enter" && state.lanes.length > 0) state.showWorstDelay(state.lanes[0]);
    if (key === "Enter" || key === "Escape") search.blur();
  });
  state.listeners.push(() => search.value !== state.query && (search.value = state.query));
}
