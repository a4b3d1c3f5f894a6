// The keys, the buttons that do the same, and the search box.
import { stepLane, stepMark, stepSlice } from "./cursor.js";
import { byId } from "./dom.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./lanes.js").Pane} Pane */
/**
 * @typedef {object} Action
 * @property {string[]} keys In lower case. A key with "shift+" is looked for first.
 * @property {string} [button] The id of one that does the same.
 * @property {boolean} [once] A key that is held down does not repeat it, since each time adds to the history.
 * @property {() => unknown} run
 */

const scrollStep = 66;

/**
 * @param {State} state
 * @param {Pane[]} panes
 * @returns {Action[]}
 */
function actionsOf(state, panes) {
  const stories = state.trace.report.stories.length;
  /** @param {number} story */
  const open = (story) => stories > 0 && state.openStory((story + stories) % stories);
  // The one that has the focus, or else the selection.
  const pane = () =>
    panes.find(({ element }) => element === document.activeElement) ?? panes[state.cursor?.ofCpus ? 0 : 1];
  /** @param {(box: HTMLElement) => number} distance */
  const scroll = (distance) => {
    const focus = document.activeElement;
    const box = focus?.closest("#selection") ?? (focus?.closest("aside") ? byId(state.tab) : pane().element);
    box.scrollBy(0, distance(/** @type {HTMLElement} */ (box)));
  };
  const selected = () => state.cursor || state.slice >= 0 || state.mark >= 0;
  return [
    { keys: ["w", "+", "="], button: "zoom-in", run: () => state.zoom(1 / 1.6) },
    { keys: ["s", "-"], button: "zoom-out", run: () => state.zoom(1.6) },
    { keys: ["0", "home"], button: "zoom-all", once: true, run: () => state.showAll() },
    { keys: ["?"], button: "show-help", run: () => /** @type {HTMLDialogElement} */ (byId("help")).showModal() },
    { keys: ["a", "arrowleft"], run: () => state.pan(-0.15) },
    { keys: ["d", "arrowright"], run: () => state.pan(0.15) },
    { keys: ["arrowup"], run: () => scroll(() => -scrollStep) },
    { keys: ["arrowdown"], run: () => scroll(() => scrollStep) },
    { keys: ["pageup"], run: () => scroll((box) => -0.9 * box.clientHeight) },
    { keys: ["pagedown"], run: () => scroll((box) => 0.9 * box.clientHeight) },
    { keys: ["k", "shift+arrowup"], run: () => stepLane(panes, pane(), -1) },
    { keys: ["j", "shift+arrowdown"], run: () => stepLane(panes, pane(), 1) },
    { keys: ["h", "shift+arrowleft"], run: () => stepSlice(pane(), -1) },
    { keys: ["l", "shift+arrowright"], run: () => stepSlice(pane(), 1) },
    { keys: ["shift+m"], run: () => stepMark(pane(), -1) },
    { keys: ["m"], run: () => stepMark(pane(), 1) },
    { keys: ["g"], button: "go-to-waker", once: true, run: () => state.goToWaker() },
    { keys: ["n"], once: true, run: () => open(state.story + 1) },
    { keys: ["p"], once: true, run: () => open(Math.max(state.story, 0) - 1) },
    { keys: ["/"], run: () => byId("search").focus() },
    { keys: ["escape"], run: () => (selected() ? state.select() : state.closeStory()) },
  ];
}

/** @param {State} state */
function connectSearch(state) {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  // The next search replaces the last.
  search.addEventListener("focus", () => search.select());
  search.addEventListener("input", () => state.search(search.value));
  search.addEventListener("keydown", ({ key, isComposing }) => {
    if (isComposing || (key !== "Escape" && (key !== "Enter" || state.lanes.length === 0))) return;
    if (key === "Escape") state.search("");
    else state.showWorstDelay(state.lanes[0]);
    byId("threads").focus({ preventScroll: true });
  });
  state.listeners.push(() => search.value !== state.query && (search.value = state.query));
}

/**
 * @param {State} state
 * @param {Pane[]} panes The CPUs' and then the threads'.
 */
export function connectKeys(state, panes) {
  const actions = actionsOf(state, panes);
  for (const { button, run } of actions) if (button) byId(button).addEventListener("click", run);
  /** @param {string} key */
  const actionOf = (key) => actions.find(({ keys }) => keys.includes(key));
  addEventListener("keydown", (event) => {
    const busy = event.target === byId("search") || byId("help").hasAttribute("open");
    if (busy || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    const action = (event.shiftKey && actionOf(`shift+${key}`)) || actionOf(key);
    if (!action) return;
    event.preventDefault();
    if (!(action.once && event.repeat)) action.run();
  });
  for (const pane of panes) {
    pane.element.addEventListener("keydown", ({ key }) => key === "Enter" && stepLane(panes, pane, 0));
  }
  connectSearch(state);
}
