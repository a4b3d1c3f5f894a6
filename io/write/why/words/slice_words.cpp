#include "io/write/why/words/slice_words.h"

#include <fmt/core.h>

#include "io/base/units.h"
#include "io/write/why/words/sentences.h"

namespace timehist {
namespace {

// Short enough that three leave room for the cause.
std::string slice_label(std::string_view name) {
  constexpr std::size_t longest = 60;
  if (name.size() <= longest) return fmt::format("'{}'", name);
  std::size_t end = longest - 3;
  while (end > 0 && (name[end] & 0xc0) == 0x80) --end;  // Not inside a character.
  return fmt::format("'{}...'", name.substr(0, end));
}

}  // namespace

std::string slice_opening(const Story& story, const std::string& who, Nanos budget, const NameTable& names) {
  const Cycle& worst = story.worst();
  std::string text = fmt::format("{} took {}{} over {}", who, worst.open ? "at least " : "",
                                 duration_text(worst.interval.length()), slice_label(names[worst.slice]));
  if (story.count > 1) text += fmt::format(", the worst of {} slow slices", story.count);
  if (known(budget)) text += ", against a budget of " + duration_text(budget);
  if (known(story.rhythm.length)) text += "; such slices usually take " + duration_text(story.rhythm.length);
  return text + ".";
}

std::string slices_meanwhile(const Story& story, const NameTable& names) {
  const std::string culprit = plain_label(story.cause.culprit, names);
  if (story.inner_slice.empty())
    return story.culprit_slice.empty() ? "" : fmt::format(" {} was in {}.", culprit, slice_label(story.culprit_slice));
  return fmt::format(
      " {} was in {}{}.", story.cause.has_chain() ? plain_label(story.threads.front(), names) : "It",
      slice_label(story.inner_slice),
      story.culprit_slice.empty() ? "" : fmt::format(", and {} in {}", culprit, slice_label(story.culprit_slice)));
}

std::string no_slow_slice(const Findings& findings, const NameTable& names) {
  if (findings.cycles == 0) return "Nothing stands out: the filters select none of those slices.";
  const Cycle& worst = findings.worst_cycle;
  return fmt::format("Nothing stands out. Of {} in {}, the longest took {} ({} of {} at {}).",
                     counted(findings.cycles, "slice"), counted(findings.threads, "thread"),
                     duration_text(worst.interval.length()), slice_label(names[worst.slice]),
                     plain_label(findings.worst_thread, names), time_text(worst.interval.begin));
}

}  // namespace timehist
