#include "io/write/why/words/sentences.h"

#include <fmt/format.h>

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/why/words/cause_words.h"
#include "io/write/why/words/slice_words.h"

namespace timehist {
namespace {

std::string times_text(std::int64_t count) {
  return count == 1 ? "once" : count == 2 ? "twice" : fmt::format("{} times", count);
}

// The advice goes first, and then whole words from the end.
std::string fitted(std::string cause, const std::string& advice, std::size_t room) {
  if (!advice.empty() && cause.size() + 1 + advice.size() <= room) return cause + " " + advice;
  if (cause.size() > room) cause = cause.substr(0, cause.rfind(' ', room - 4)) + " ...";
  return cause;
}

std::string cause_sentence(const Diagnosis& cause, const TaskRef& woken_by, const NameTable& names) {
  const std::string words = what_happened(cause, woken_by, names);
  return fmt::format("{} {}.", cause.proven || words.find("likely") != std::string::npos ? "It" : "Most likely it",
                     words);
}

}  // namespace

std::string plain_label(const TaskRef& task, const NameTable& names) {
  return task.exists() ? fmt::format("{}[{}]", names[task.name], task.tid) : "other tasks";
}

std::string began_words(const Story& story) {
  return fmt::format("{} began {}", story.count > 1 ? "The worst" : "It", story.began_earlier ? "before" : "at");
}

std::string Sentences::opening(const Story& story) const {
  const Cycle& worst = story.worst();
  std::string who = plain_label(story.threads.front(), names_);
  if (story.threads.size() > 1) who += " and " + counted(story.threads.size() - 1, "other thread");
  if (worst.slice != NameId::None) return slice_opening(story, who, question_.budget, names_);
  const std::string length = duration_text(worst.lost());
  if (question_.sleeps)
    return fmt::format("{} slept {}, for {}{}.", who, times_text(story.count), story.count > 1 ? "up to " : "", length);
  if (worst.is_rest) {
    return fmt::format("{} {} not held up then, but resting between two cycles, for {}{}.", who,
                       story.threads.size() > 1 ? "were" : "was", story.count > 1 ? "up to " : "", length);
  }
  if (worst.is_piece && story.count > 1) {
    return fmt::format("{} lost {} in all while {} had work, and up to {} in one stretch of {}.", who,
                       duration_text(story.total), story.threads.size() > 1 ? "they" : "it", length,
                       duration_text(worst.interval.length()));
  }
  std::string text = fmt::format("{} {} {}, for {}{}", who,
                                 story.notable              ? "stalled"
                                 : story.threads.size() > 1 ? "were held up"
                                                            : "was held up",
                                 times_text(story.count),
                                 worst.open || story.began_earlier ? "at least "
                                 : story.count > 1                 ? "up to "
                                                                   : "",
                                 length);
  if (story.count > 2) text += fmt::format(" ({} in all)", duration_text(story.total));
  if (known(question_.budget) && worst.interval.length() > question_.budget)
    text += ", against a budget of " + duration_text(question_.budget);
  if (!known(story.rhythm.length)) return text + ".";
  if (!known(story.rhythm.period))
    return fmt::format("{}; {} cycles usually take {}.", text, story.threads.size() > 1 ? "their" : "its",
                       duration_text(story.rhythm.length));
  return fmt::format("{}; {} runs every {} and usually takes {}.", text, story.threads.size() > 1 ? "the first" : "it",
                     duration_text(story.rhythm.period), duration_text(story.rhythm.length));
}

std::pair<std::string, std::string> Sentences::of(const Story& story) const {
  std::string first = opening(story);
  std::string rest = fitted(cause_sentence(story.cause, story.woken_by, names_) + slices_meanwhile(story, names_),
                            story.notable ? what_to_do(story.cause, names_) : "", longest - first.size() - 1);
  return {std::move(first), std::move(rest)};
}

std::string Sentences::joined(const Story& story) const {
  const auto [first, rest] = of(story);
  return first + " " + rest;
}

std::string Sentences::of(const Diagnosis& cause) const {
  return fitted(cause_sentence(cause, {}, names_), what_to_do(cause, names_), longest);
}

std::string Sentences::all_clear(const Findings& findings) const {
  if (!question_.slices.empty()) return no_slow_slice(findings, names_);
  if (findings.cycles == 0) return "Nothing stands out: no selected thread was seen to run.";
  const Cycle& worst = findings.worst_cycle;
  return fmt::format(
      "Nothing stands out. Of {} in {}, the worst took {} and lost {} ({} at {}){}.", counted(findings.cycles, "cycle"),
      counted(findings.threads, "thread"), duration_text(worst.interval.length()), duration_text(worst.lost()),
      plain_label(findings.worst_thread, names_), time_text(worst.interval.begin),
      known(findings.usual_cycle) ? "; its usual cycle takes " + duration_text(findings.usual_cycle) : "");
}

}  // namespace timehist
