// A story's cause in words. They are raw text, with names as the trace has them.
#pragma once

#include <string>

#include "core/why/findings.h"

namespace timehist {

class Sentences {
 public:
  // So that it fits an alert or a ticket's title.
  static constexpr std::size_t longest = 400;

  Sentences(const NameTable& names, Question question) : names_(names), question_(std::move(question)) {}

  // Who stalled and for how long against what is usual; and why, with what to do about it if the story is notable.
  std::pair<std::string, std::string> of(const Story& story) const;
  std::string joined(const Story& story) const;
  // Only why, and what to do.
  std::string of(const Diagnosis& cause) const;

  // The first line of a report in which no story is notable.
  std::string all_clear(const Findings& findings) const;

 private:
  std::string opening(const Story& story) const;

  const NameTable& names_;
  Question question_;
};

// comm[tid]
std::string plain_label(const TaskRef& task, const NameTable& names);
// "The worst began at", for a time to follow.
std::string began_words(const Story& story);

}  // namespace timehist
