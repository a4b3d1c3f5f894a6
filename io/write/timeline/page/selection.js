// The card of the selected slice or mark. It shares the tabs' room, so that it never covers or moves a lane.
import { describeMark, describeSlice } from "./describe.js";
import { byId, makeList } from "./dom.js";
import { wakerSliceOf } from "./turns.js";

/** Where there is no clipboard, as over plain HTTP, the text is at least ready for Ctrl+C. */
function copyMark() {
  const text = byId("mark-text");
  getSelection()?.selectAllChildren(text);
  navigator.clipboard?.writeText(text.textContent ?? "").catch(() => {});
}

/** @param {import("./state.js").State} state */
function fillSelection({ trace, laneMarks, slice, mark, cursor }) {
  const card = byId("selection");
  const focused = card.contains(document.activeElement) ? /** @type {HTMLElement} */ (document.activeElement) : null;
  card.hidden = slice < 0 && mark < 0;
  if (!card.hidden) {
    const { title, pairs, text } =
      mark >= 0 ? describeMark(trace, mark, laneMarks.woken[mark]) : describeSlice(trace, slice, cursor?.ofCpus);
    byId("selection-title").textContent = title;
    byId("selection-figures").replaceChildren(makeList(pairs));
    byId("mark-text").textContent = text ?? "";
    byId("copy-mark").hidden = byId("mark-text").hidden = mark < 0;
    byId("go-to-waker").hidden = slice < 0 || wakerSliceOf(trace, slice) < 0;
  }
  // A browser would drop the focus of what is hidden, and Tab would start over.
  if (focused && (card.hidden || focused.hidden)) (card.hidden ? byId("threads") : card).focus({ preventScroll: true });
}

/** @param {import("./state.js").State} state */
export function buildSelection(state) {
  byId("copy-mark").addEventListener("click", copyMark);
  byId("clear-selection").addEventListener("click", () => state.select());
  let shown = "";
  state.listeners.push(() => {
    const now = [state.slice, state.mark, state.cursor?.ofCpus].join();
    if (shown !== now) fillSelection(state);
    shown = now;
  });
}
