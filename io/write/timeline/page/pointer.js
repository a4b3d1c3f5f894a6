// The pointer and the wheel.
import { byId } from "./dom.js";
import { hitAt } from "./hits.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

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
    click(event) {
      const hit = hitAt(pane, event);
      if (!hit) {
        const thread = pane.ofCpus ? 0 : pane.laneAt(event.offsetY);
        return thread ? state.showWorstDelay(thread) : state.select();
      }
      const { cursor, mark, slice } = hit;
      if (mark >= 0) state.select(cursor, { mark });
      else state.select(slice >= 0 ? cursor : undefined, { slice });
      // A finger cannot hover, so this is its way to ask why nothing is here.
      if (mark < 0 && slice < 0) showTooltip(pane, event);
    },
    hover: (event) => showTooltip(pane, event),
  });
  canvas.addEventListener("pointerleave", ({ pointerType }) => pointerType !== "touch" && hideTooltip());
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
    drag(now, before, press) {
      if (before === press) state.beforeJump();
      state.show(Math.min(timeOf(now), timeOf(press)), Math.max(timeOf(now), timeOf(press)));
    },
    click(event) {
      state.beforeJump();
      state.pan((timeOf(event) - state.from) / (state.to - state.from) - 0.5);
    },
  });
}

/**
 * @param {State} state
 * @param {import("./lanes.js").Pane[]} panes
 */
export function connectPointer(state, panes) {
  panes.forEach(controlPane);
  controlOverview(state);
}
