#include "io/write/top/top_words.h"

#include <fmt/core.h>

#include "core/why/explain/diagnosis.h"

namespace timehist {

std::string_view grouping_name(Grouping grouping) {
  return grouping == Grouping::Process ? "process" : grouping == Grouping::Thread ? "thread" : "cgroup";
}

std::string group_label(const Identity& group, Grouping grouping) {
  if (grouping == Grouping::Cgroup) return group.cgroup.empty() ? "(unknown)" : group.cgroup;
  return fmt::format("{}[{}]", name_of_group(group, grouping), grouping == Grouping::Thread ? group.tid : group.pid);
}

std::string verdict_words(const StallCause& found) {
  std::string words(verdict_name(found.verdict));
  if (found.root != found.verdict) words += fmt::format("/{}", verdict_name(found.root));
  return found.proven ? words : words + "?";
}

std::string culprit_words(const StallCause& found) {
  if (found.verdict == Verdict::Busy && !found.function.empty()) return found.function;
  if (found.culprit_tid != no_tid) return found.culprit;
  // Among many rivals, the function of one says nothing.
  return !found.subject.empty() || has_rival(found.root) ? found.subject : found.function;
}

}  // namespace timehist
