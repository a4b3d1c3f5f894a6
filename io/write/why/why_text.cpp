#include "io/write/why/why_text.h"

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/timeline/strip_text.h"
#include "io/write/why/words/part_lines.h"

namespace timehist {
namespace {

constexpr std::size_t widest_text = 100;

std::string cut_to(std::string line, std::size_t width) {
  while (display_width(line) > width && line.rfind(" <- ") != std::string::npos) line.erase(line.rfind(" <- "));
  return line;
}

std::string details_text(const Story& story, const History& history, const StoryLook& look, std::size_t width,
                         const Output& out) {
  const std::string when = fmt::format("  {} {}", began_words(story), look.moment_text(story.worst().interval.begin));
  const std::string tag =
      fmt::format("  ({}){}", verdict_tag(story.cause), story.lost_events ? "; events were lost meanwhile" : "");
  std::string text = when.size() + tag.size() <= width
                         ? out.styled(style::dim, when + tag) + "\n"
                         : out.styled(style::dim, when) + "\n" + out.styled(style::dim, tag) + "\n";
  for (const PartLine& line : part_lines(story.parts, history.names))
    text += cut_to(fmt::format("{:>11} {:>4}  {:{}}{}", line.time, line.share, "", 2 * line.depth, line.words), width) +
            "\n";
  return text;
}

std::string strip_of(const Story& story, const History& history, std::size_t width, const Output& out) {
  const StripLook look{
      .indent = 2, .color = out.color(), .brief = true, .selected = [id = story.worst().task](TaskId task) {
        return task == id;
      }};
  StripPlan plan = strip_plan(story, history);
  plan.columns = width - std::min(width - 20, strip_margins(plan, history.names, look));
  return strip_text(draw(plan, history), history.names, look);
}

}  // namespace

std::string stories_text(const Findings& findings, const History& history,
                         std::span<const std::vector<RelatedLine>> events, const Sentences& sentences,
                         const StoryLook& look, const Output& out) {
  const std::size_t width =
      std::clamp<std::size_t>(look.width > 0 ? look.width : terminal_width(widest_text), 40, widest_text);
  const auto paragraph = [width](const std::string& words) { return wrapped(terminal_text(words), 0, width); };
  const bool is_all_clear = !findings.stands_out() && !look.lesser_in_full;
  std::string text = is_all_clear ? paragraph(sentences.all_clear(findings)) : "";
  for (std::size_t i = 0; i < findings.stories.size(); ++i) {
    const Story& story = findings.stories[i];
    if (!text.empty()) text += "\n";
    if (!story.notable && !look.lesser_in_full) {
      text += out.styled(style::dim, paragraph(sentences.joined(story)));
      continue;
    }
    const auto [opening, cause] = sentences.of(story);
    text += out.styled(style::bold, paragraph(opening) + paragraph(cause));
    text += details_text(story, history, look, width, out);
    for (const RelatedLine& event : i < events.size() ? events[i] : std::vector<RelatedLine>())
      text += fmt::format("  {} [{:04}] {}: {}\n", time_text(event.time), event.cpu, terminal_text(event.name),
                          terminal_text(event.text));
    text += strip_of(story, history, width, out);
  }
  if (findings.more_stories == 0 || is_all_clear) return text;
  return text + fmt::format("\n... and {}{}{}.\n", counted(findings.more_stories, "lesser story", "lesser stories"),
                            findings.more_notable > 0 ? fmt::format(", {} of them notable", findings.more_notable) : "",
                            look.how_to_see_more);
}

}  // namespace timehist
