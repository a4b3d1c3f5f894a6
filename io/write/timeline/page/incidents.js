// The worst incidents, in the words of `timehist why`.
import { byId, make, makeButton } from "./dom.js";
import { durationText, timeText } from "./format.js";

/**
 * The figures stay in their columns, and the words wrap beside them.
 * @param {string} text
 */
function makeParts(text) {
  const lines = text.split("\n").filter((line) => line);
  const indent = Math.min(...lines.map((line) => line.search(/\S/)));
  return make(
    "div",
    "parts",
    ...lines.map((line) => {
      const [, figures, words] = /^( *(?:\S+ \S+ +\S+% +)?)(.*)$/s.exec(line.slice(indent)) ?? [];
      return make("div", "", make("span", "", figures), make("span", "", words));
    }),
  );
}

/**
 * @param {import("./state.js").State} state
 * @param {import("./data.js").Story} story
 * @param {number} index
 */
function makeStory(state, story, index) {
  const { origin } = state.trace.report;
  const [begin, end] = story.times[0];
  const head = makeButton(
    [
      make(
        "span",
        "line",
        make("b", "length", durationText(end - begin)),
        make("b", "who", story.who),
        make("span", "verdict", story.verdict),
      ),
      make("span", "faint", `${timeText(origin, begin)} · ${story.headline}`),
    ],
    () => state.openStory(index),
  );
  const more = make("div", "more");
  if (story.parts) more.append(makeParts(story.parts));
  more.append(make("p", "", make("b", "", "Cause: "), story.cause));
  if (story.repeats) {
    const times = story.times.map(([from, to], repeat) =>
      Object.assign(
        makeButton([durationText(to - from)], () => state.openStory(index, repeat)),
        { title: timeText(origin, from) },
      ),
    );
    more.append(
      make("p", "faint", `The figures above are of the worst. It happened ${story.repeats}.`),
      make("div", "times", ...times),
    );
  }
  return make("article", "story", head, more);
}

/** @param {import("./state.js").State} state */
export function buildIncidents(state) {
  const { headline, stories } = state.trace.report;
  const cards = stories.map((story, index) => makeStory(state, story, index));
  byId("incidents").append(
    make("p", "", headline),
    ...(cards.length > 0 ? cards : [make("p", "faint", "There is nothing to explain.")]),
  );
  let shown = "";
  state.listeners.push(() => {
    if (shown === `${state.story}.${state.repeat}`) return;
    shown = `${state.story}.${state.repeat}`;
    cards.forEach((card, index) => card.classList.toggle("open", index === state.story));
    cards[state.story]
      ?.querySelectorAll(".times button")
      .forEach((button, repeat) => (button.ariaPressed = `${repeat === state.repeat}`));
    cards[state.story]?.scrollIntoView({ block: "nearest" });
  });
}
