#include "cmd/live/live_words.h"

#include <fmt/core.h>

#include "io/base/units.h"

namespace timehist {

std::vector<std::string> absent_tasks(const Criteria& criteria, const TaskCensus& census) {
  std::vector<std::string> lines;
  using Name = const std::string&;
  const auto check = [&](std::string_view option, bool given, const auto& test, std::string_view hint = {}) {
    if (given && !census.any_of(test))
      lines.push_back(fmt::format("{} matches no task yet; one that starts later will count{}", option, hint));
  };
  const bool names_thread = census.any_of([&criteria](Tid tid, Tid, Name name) {
    return criteria.pids.contains(tid) || criteria.process_names.matches(name);
  });
  check(
      "-p", criteria.by_process(),
      [&criteria](Tid tid, Tid pid, Name name) {
        return criteria.pids.contains(pid) || (tid == pid && criteria.process_names.matches(name));
      },
      names_thread ? ". It does name a thread, which -t or -c selects" : "");
  check("-t", !criteria.tids.empty(), [&criteria](Tid tid, Tid, Name) { return criteria.tids.contains(tid); });
  check("-c", !criteria.comms.empty(), [&criteria](Tid, Tid, Name name) { return criteria.comms.matches(name); });
  return lines;
}

std::string saved_text(const SavedWindow& saved) {
  return fmt::format("saved the last {} in {}", duration_text(saved.length), saved.path);
}

std::string loss_text(std::uint64_t events, std::string_view harm) {
  return fmt::format("{} did not fit in the kernel's buffers, so {}; -m makes the buffers larger",
                     counted(events, "event"), harm);
}

}  // namespace timehist
