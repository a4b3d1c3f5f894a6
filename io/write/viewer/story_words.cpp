#include "io/write/viewer/story_words.h"

#include <fmt/core.h>

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/why/words/part_lines.h"

namespace timehist {
namespace {

void add_paragraph(tui::Lines& lines, const std::string& raw, std::size_t width, std::size_t indent = 0) {
  for (tui::Line& line : tui::lines_of_text(wrapped(terminal_text(raw), indent, width)))
    lines.push_back(std::move(line));
}

tui::Line story_heading(const Navigator& navigator, std::size_t number) {
  const std::vector<Story>& stories = navigator.findings().stories;
  const Story& story = stories[number];
  const std::size_t repeat = navigator.view().repeat;
  const Cycle& stall = story.stalls[repeat];
  tui::Line line{{fmt::format("Story {} of {}", number + 1, stories.size()), tui::bold}};
  line += story.notable ? tui::Span(" " + verdict_tag(story.cause), {.color = tui::Color::Yellow})
                        : tui::Span(" (minor) " + verdict_tag(story.cause));
  const bool has_all = std::ssize(story.stalls) == story.count;
  return line += fmt::format(". Stall {} of {}{} lost {}{}.", repeat + 1, has_all ? "" : "the worst ",
                             story.stalls.size(), stall.open ? "at least " : "", duration_text(stall.lost()));
}

}  // namespace

tui::Lines story_summary(const Navigator& navigator, const Sentences& sentences, tui::Size size) {
  const Findings& findings = navigator.findings();
  tui::Lines lines;
  if (const std::optional<std::size_t> number = navigator.view().story) {
    lines.push_back(story_heading(navigator, *number));
    // The heading and the cursor's lines tell most of the opening.
    const auto [opening, cause] = sentences.of(findings.stories[*number]);
    add_paragraph(lines, opening + " " + cause, size.columns);
    if (lines.size() > size.rows) {
      lines.resize(1);
      const TaskRef& task = findings.stories[*number].threads.front();
      add_paragraph(lines, plain_label(task, navigator.history().names) + ": " + cause, size.columns);
    }
  } else {
    const std::string offer =
        findings.stories.empty()
            ? ""
            : fmt::format("{}: n opens the first. ", counted(findings.stories.size(), "story", "stories"));
    add_paragraph(lines, offer + (findings.stands_out() ? "" : sentences.all_clear(findings)), size.columns);
  }
  if (size.rows > 1 && lines.size() > size.rows) {
    const tui::Span more(" ... (Enter)", tui::dim);
    const std::string last = plain_text(lines[size.rows - 1]);
    lines.resize(size.rows - 1);
    add_paragraph(lines, last, size.columns - more.text.size());
    lines[size.rows - 1] += more;
  }
  lines.resize(size.rows);
  return lines;
}

tui::Lines story_in_full(const Navigator& navigator, const Sentences& sentences, std::size_t width) {
  const std::optional<std::size_t> number = navigator.view().story;
  tui::Lines lines;
  if (!navigator.findings().stands_out()) add_paragraph(lines, sentences.all_clear(navigator.findings()), width);
  if (!number) return lines;
  const Story& story = navigator.findings().stories[*number];
  add_paragraph(lines, sentences.joined(story), width);
  lines.push_back({{fmt::format("{} {}{}", began_words(story), time_text(story.worst().interval.begin),
                                story.lost_events ? "; events were lost meanwhile" : ""),
                    tui::dim}});
  constexpr std::size_t figures_width = 15;
  for (const PartLine& part : part_lines(story.parts, navigator.history().names)) {
    const std::size_t first = lines.size();
    add_paragraph(lines, part.words, width, figures_width + 2 * part.depth);
    lines[first].front().text.replace(0, figures_width, fmt::format("{:>8} {:>4}  ", part.time, part.share));
  }
  return lines;
}

}  // namespace timehist
