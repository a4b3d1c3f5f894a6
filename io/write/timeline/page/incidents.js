// The stories that `timehist why` tells, as cards.
import { threadText } from "./data.js";
import { bringIntoView, byId, make, makeButton } from "./dom.js";
import { durationText, timeText } from "./format.js";

/**
 * The text in pieces, so that no line ends between a number and its unit.
 * @param {string} text
 */
function unbroken(text) {
  return text
    .split(/(\b[\d.]+ [num]?s\b|\bCPU \d+)/)
    .map((piece, i) => (i % 2 ? make("span", "figure", piece) : piece));
}

/**
 * The figures stay in their columns, and the words wrap beside them.
 * @param {import("./data.js").PartLine} line
 */
function makePart({ depth, time, share, words }) {
  const figures = `${time.padStart(8)} ${share.padStart(4)}  ${"  ".repeat(depth)}`;
  return make("div", "", make("span", "", figures), make("span", "", ...unbroken(words)));
}

/**
 * @param {import("./state.js").State} state
 * @param {import("./data.js").Story} story
 * @param {number} index
 */
function makeStory(state, story, index) {
  const { threads, report } = state.trace;
  const [worst] = story.repeats;
  const head = makeButton(
    [
      make(
        "span",
        "line",
        make("b", "length", durationText(worst.lost)),
        make("b", "who", story.who),
        make("span", "verdict", story.verdict),
      ),
      make("span", "faint", ...unbroken(story.headline)),
    ],
    () => state.openStory(index),
  );
  const more = make(
    "div",
    "more",
    make("p", "", ...unbroken(story.cause)),
    make("p", "faint", `${story.began} ${timeText(report.origin, worst.time[0])} (${story.tag}).`),
    make("div", "parts", ...story.parts.map(makePart)),
  );
  if (story.repeats.length > 1) {
    const times = story.repeats.map(({ time, lost, thread }, repeat) =>
      Object.assign(
        makeButton([durationText(lost)], () => state.openStory(index, repeat)),
        { title: `${threadText(threads[thread])} at ${timeText(report.origin, time[0])}` },
      ),
    );
    more.append(make("div", "times", ...times), make("p", "shown"));
  }
  return make("article", "story", head, more);
}

/** @param {import("./state.js").State} state */
export function buildIncidents(state) {
  const { headline, stories, origin } = state.trace.report;
  const cards = stories.map((story, index) => makeStory(state, story, index));
  byId("incidents").append(...(headline ? [make("p", "", headline)] : []), ...cards);
  let shown = { story: -1, repeat: 0, tab: "" };
  state.listeners.push(() => {
    const { story, repeat, incident, tab, trace } = state;
    const sameCard = shown.story === story && shown.tab === tab;
    if (sameCard && shown.repeat === repeat) return;
    shown = { story, repeat, tab };
    cards.forEach((card, index) => card.classList.toggle("open", index === story));
    if (!incident) return;
    const card = cards[story];
    const buttons = card.querySelectorAll(".times button");
    buttons.forEach((button, index) => (button.ariaPressed = `${index === repeat}`));
    const who = `In view: ${threadText(trace.threads[incident.thread])}, from ${timeText(origin, incident.time[0])}.`;
    card.querySelector(".shown")?.replaceChildren(repeat > 0 ? who : "");
    if (buttons.length > 0) bringIntoView(buttons[repeat], card);
    if (!sameCard) bringIntoView(card, byId("incidents"));
  });
}
